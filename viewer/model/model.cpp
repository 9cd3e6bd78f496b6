#include "model/model.hpp"

#include "model/capture_view.hpp"

#include <fmt/format.h>

#include "model/bindings.hpp"

#include "filter/library.hpp"
#include "image/decode.hpp"
#include "image/samples.hpp"

namespace klens {

Picture load_picture(const std::filesystem::path& path) {
    if (is_camera(path) || is_video_file(path)) {
        const Clock::time_point deadline = Clock::now() + std::chrono::seconds(30);
        VideoReader reader(std::filesystem::absolute(path), [&] { return Clock::now() > deadline; });
        const std::optional<VideoFrame> first = reader.read(0);
        if (!first) throw Error("cannot read " + path.string() + ": no frame comes from it");
        const Video video = reader.describe(std::chrono::milliseconds(200));
        return {video.path, first->image, video};
    }
    PictureFile file = read_picture_file(path);
    return {.path = is_sample(path) ? path : std::filesystem::absolute(path),
            .image = std::make_shared<const Image>(std::move(file.picture)),
            .metadata = std::make_shared<const Metadata>(std::move(file.metadata))};
}

Model::Model() {
    document.library = built_in_filters();
}

bool Model::shows_capture() const {
    return captured && captured->is_shown;
}

std::string Model::fault() const {
    if (shows_capture()) return with_diagnosis(*this, captured->trouble());
    for (const Chain& any : document.chains) {
        for (const Stage& stage : any) {
            const bool lacks_binding =
                std::ranges::count(stage.filter->notes, Provenance::Missing, &BindingNote::source) != 0;
            if (lacks_binding && !stage.bypassed)
                return fmt::format(
                    "{} is skipped until each argument is declared. The Bindings panel (Shift+B) lists the "
                    "choices.",
                    stage.filter->name);
            if (stage.filter->fault && !stage.bypassed)
                return fmt::format("{} is skipped until its file is mended. {}", stage.filter->name,
                                   *stage.filter->fault);
        }
        for (const std::string& path : files_read_by(any)) {
            if (results.file_faults.contains(path))
                return "The last good version is shown. " + results.file_faults.at(path);
        }
    }
    const std::shared_ptr<const Frame>& frame = results.frame;
    // A crash is no longer news once the next try is under way.
    if (!frame || (frame->interrupted && results.progress && results.busy_since)) return "";
    if (frame->interrupted) return with_diagnosis(*this, frame->error);
    if (!frame->error.empty() || !frame->hint.empty())
        return frame->error.empty() ? frame->hint : frame->error;
    const std::vector<PaneRequest>& panes = frame->request.panes;
    return !panes.empty() && has_same_code(panes.back().view, results.audit.view) ? results.audit.warnings
                                                                                  : "";
}

Size Model::shown_size() const {
    const std::shared_ptr<const Frame>& frame = results.frame;
    return frame && frame->pane_count() != 0 ? frame->shape(frame->pane_count() - 1).size
                                             : document.picture.image->size();
}

bool Model::has_failed(const Stage& stage) const {
    const Filter& filter = *stage.filter;
    return filter.fault || (filter.file && results.file_faults.contains(*filter.file)) ||
           (!stage.bypassed && results.frame && results.frame->failed_code.contains(filter.source_digest));
}

}  // namespace klens
