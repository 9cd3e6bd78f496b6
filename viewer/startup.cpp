#include "startup.hpp"

#include <future>

#include "device/device.hpp"
#include "image/samples.hpp"
#include "model/edits.hpp"
#include "model/recovery.hpp"
#include "model/saved_state.hpp"
#include "support/os.hpp"

namespace klens {

std::filesystem::path state_file(const ViewerOptions& options) {
    const std::filesystem::path folder = config_directory();
    return options.frames || folder.empty() ? "" : folder / "state.json";
}

Model initial_model(const ViewerOptions& options) {
    // Drivers take as long to load as all the rest of this. Any failure shows again when the back end asks.
    const std::future<void> drivers = std::async(std::launch::async, [] {
        lower_thread_priority();  // As the back end's: a CPU driver's threads inherit it.
        list_devices();
    });
    Model model;
    model.view.device = options.device;
    model.view.transport = options.transport;
    // Two pictures are compared. More are a list to step through, and load when their turn comes.
    const bool is_list = options.pictures.size() > 2;
    std::vector<Picture> pictures;
    for (const std::filesystem::path& path : options.pictures) {
        if (is_list) model.document.playlist.push_back(std::filesystem::absolute(path));
        if (!is_list || pictures.empty()) pictures.push_back(load_picture(path));
    }
    if (!pictures.empty()) show_picture(model, pictures[0]);

    const bool restored = restore_state(model, state_file(options));
    if (!restored && pictures.empty() && !options.chain) model.chain() = {parse_spec("bilateral")};
    if (!model.document.picture.image) model.document.picture = load_picture(portrait_sample);
    if (restored) model.document.history = UndoHistory(model.document.chains);
    if (options.chain) {
        // What was asked for must be what is shown. Undo brings the last chain back.
        model.view.notice.is_error = false;  // So it matters less if some of that one was lost.
        model.view.edited = 0;
        model.view.sides = default_sides;
        if (model.view.mode == Mode::Grid) model.view.mode = Mode::Wipe;
        replace_chain(model, *options.chain);
    }
    if (!restored) model.document.history = UndoHistory(model.document.chains);
    if (pictures.size() > 1) {
        compare_with_file(model, pictures[1]);
        if (!options.chain) model.view.sides[1] = {Side::Kind::Original};
        if (model.view.mode == Mode::Grid) model.view.mode = Mode::Wipe;
    }
    recover_from_crashes(model, state_file(options).parent_path(), options.chain.has_value());
    return model;
}

}  // namespace klens
