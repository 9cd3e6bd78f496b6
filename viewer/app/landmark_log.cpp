#include "app/landmark_log.hpp"

#include <cstdlib>

#include "model/capture_view.hpp"
#include "model/panes.hpp"

namespace klens {

LandmarkLog::LandmarkLog() {
    if (const char* path = std::getenv("KLENS_LANDMARKS")) file_.open(path);
}

void LandmarkLog::record(const Ui& ui, bool settled, std::size_t inputs) {
    if (!file_.is_open()) return;
    const Model& model = ui.model;
    Json widgets = Json::object();
    for (const auto& [name, rect] : ui.landmarks) widgets[name] = {rect.x, rect.y, rect.width, rect.height};
    const Frame nothing;
    const Frame& frame = model.results.frame ? *model.results.frame : nothing;
    Json state{
        {"settled", settled},
        {"inputs", inputs},
        {"computing", model.results.busy_since.has_value()},
        {"picture", model.document.picture.name()},
        {"frame", model.document.picture.frame},
        {"playing", model.view.playback.playing},
        {"fps", model.view.playback.frames_a_second},
        {"chain", chain_summary(applied_stages(model.chain()))},
        {"right", side_label(model, model.view.sides[1])},
        {"device", frame.link.device.index},
        {"shared", frame.link.is_shared()},
        {"route", route_name(frame.link.route)},
        {"running", model.results.progress ? model.results.progress->kernel : ""},
        {"error", model.fault()},
        {"printed", model.results.printed.lines.empty() ? "" : model.results.printed.lines.back()},
        {"notice", model.view.notice.text},
        {"progress", model.results.progress ? model.results.progress->share.value_or(0) : 0},
        {"partial", frame.presentation.has_pass(&PassTiming::partial)},
        {"verdict", model.results.builds.empty() ? "" : verdict_text(model, model.results.builds.size() - 1)},
        {"study", model.results.study.progress.conclusion.value_or("")},
        {"probe", ui.probe},
        {"fitting", model.results.fitting.running() != nullptr},
        {"captions", ui.captions},
        {"cut", ui.cut},
        {"widgets", widgets}};
    if (model.shows_capture()) {
        const CaptureView& view = *model.captured;
        state["launch"] = view.selected + 1;
        state["verdict"] = view.verdicts.contains(view.selected) ? view.verdicts.at(view.selected) : "";
        state["replayed"] = Json::object();
        for (const auto& [index, replayed] : view.replayed) {
            if (state["replayed"].size() < 100)
                state["replayed"][std::to_string(index + 1)] = replayed->outcome.text;
        }
    }
    if (model.view.panels.shows(Drawer::Source)) state["source"] = ui.source_rows;
    const std::string line = state.dump(-1, ' ', false, Json::error_handler_t::replace);
    if (std::exchange(last_line_, line) != line) file_ << line << '\n' << std::flush;
}

}  // namespace klens
