#include "app/startup.hpp"

#include "image/samples.hpp"
#include "model/capture_view.hpp"
#include "model/edits.hpp"
#include "model/saved_state.hpp"
#include "support/os.hpp"

namespace klens {
namespace {

/// A first start has something to drag. A script's picture, and two that are compared, stay as they are.
bool wants_example(const ViewerOptions& options, std::size_t pictures) {
    const bool is_scripted = options.frames || !options.keys.empty();
    return !options.chain && (pictures == 0 || (pictures == 1 && !is_scripted));
}

}  // namespace

std::optional<std::filesystem::path> state_file(const ViewerOptions& options) {
    const std::optional<std::filesystem::path> folder = config_directory();
    if (options.frames || !folder) return std::nullopt;
    return *folder / "state.json";
}

Model initial_model(const ViewerOptions& options) {
    Model model;
    model.view.link = options.link;
    // Two pictures are compared. More are a list to step through, and load when their turn comes.
    const bool is_list = options.pictures.size() > 2;
    std::vector<Picture> pictures;
    for (const std::filesystem::path& path : options.pictures) {
        if (options.pictures.size() == 1 && capture::is_capture(path)) {
            model.captured = std::make_shared<CaptureView>(path, options.replacements);
            model.captured->device = options.link.device;
            break;
        }
        if (is_list) model.document.playlist.push_back(std::filesystem::absolute(path));
        if (!is_list || pictures.empty()) pictures.push_back(load_picture(path));
    }
    if (!pictures.empty()) show_picture(model, pictures[0]);

    const std::optional<std::filesystem::path> file = state_file(options);
    const bool restored = file && restore_state(model, *file);
    if (!restored && wants_example(options, pictures.size())) model.chain() = {parse_spec("bilateral")};
    if (!model.document.picture.image) model.document.picture = load_picture(portrait_sample);
    if (restored) model.document.history = UndoHistory(model.document.chains);
    if (options.chain) {
        // What was asked for must be what is shown. Undo brings the last chain back.
        model.view.notice.is_error = false;  // So it matters less if some of that one was lost.
        model.view.edited = 0;
        model.view.sides = default_sides;
        if (model.view.mode == Mode::Grid) model.view.mode = Mode::Wipe;
        if (model.view.scoring.reference && model.view.scoring.reference->kind == Side::Kind::Result)
            model.view.scoring.reference.reset();
        replace_chain(model, *options.chain);
    }
    if (!restored) model.document.history = UndoHistory(model.document.chains);
    if (pictures.size() > 1) {
        model.view.scoring.reference.reset();
        compare_with_file(model, pictures[1]);
        if (!options.chain) model.view.sides[1] = {Side::Kind::Original};
        if (model.view.mode == Mode::Grid) model.view.mode = Mode::Wipe;
    }
    if (model.captured) model.view.notice = {};
    return model;
}

}  // namespace klens
