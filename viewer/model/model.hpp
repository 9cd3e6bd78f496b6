#pragma once

#include "model/debugging.hpp"
#include "model/document.hpp"
#include "model/results.hpp"
#include "model/ui_state.hpp"

namespace klens {

struct CaptureView;

/// Everything that the viewer shows, as plain data. Panels read and edit it; nothing here needs a window.
struct Model {
    Model();

    Document document;
    UiState view;
    Results results;
    Debugging debugging;
    std::shared_ptr<CaptureView> captured;  ///< Null unless a capture is open.

    [[nodiscard]] bool shows_capture() const;

    [[nodiscard]] Chain& chain() { return document.chains.at(view.edited); }
    [[nodiscard]] const Chain& chain() const { return document.chains.at(view.edited); }
    /// Null if the chain is empty.
    [[nodiscard]] Stage* selected_stage() {
        return view.selection.stage < chain().size() ? &chain()[view.selection.stage] : nullptr;
    }
    [[nodiscard]] const Stage* selected_stage() const {
        return view.selection.stage < chain().size() ? &chain()[view.selection.stage] : nullptr;
    }
    /// Whether the last frame names a device. The first comes before the worker has one.
    [[nodiscard]] bool is_linked() const { return results.frame && !results.frame->link.devices.empty(); }
    /// What is wrong with the files in use, or with the last frame; empty if nothing is.
    [[nodiscard]] std::string fault() const;
    /// Whether that is the stage's doing.
    [[nodiscard]] bool has_failed(const Stage& stage) const;
    /// The size that zoom and pan refer to: that of the last pane on screen.
    [[nodiscard]] Size shown_size() const;
};

}  // namespace klens
