#include "model/bindings.hpp"

#include <fmt/format.h>

#include <functional>

#include "filter/binding_notes.hpp"
#include "filter/launch_file.hpp"
#include "filter/library.hpp"

namespace klens {
namespace {

void change_setup(Model& model, const std::function<void(HostSetup&)>& change) {
    Stage& stage = *model.selected_stage();
    const Filter& old = *stage.filter;
    HostSetup given = old.given;
    try {
        change(given);
        model.view.notice = {};
        stage = stage.with_filter(load_filter(old.spec_name(), old.kernel, given));
    } catch (const BindingError& error) {
        // It may take several steps to get a kernel to run.
        if (error.has_all_notes || (old.fault && !error.draft->undefined_names().empty())) {
            stage = stage.with_filter(load_filter_or_placeholder(old.spec_name(), old.kernel, given));
        } else {
            model.view.notice = {error.what(), true};
        }
    } catch (const Error& error) {
        model.view.notice = {error.what(), true};
    }
    model.view.selection.parameter.reset();
}

/// What a setting adds to the note; or nothing.
std::string declaration_from_setting(const Stage& stage, const BindingNote& note) {
    const std::string& name = note.setting.empty() ? note.name : note.setting;
    if (!stage.is_set(name)) return "";
    if (stage.overrides.contains(name))
        return overridable_number(*stage.filter, name).value().format(stage.overrides.at(name));
    const std::optional<std::size_t> index = stage.filter->find_parameter(name);
    if (!index) return "";
    const Parameter& parameter = stage.filter->parameters[*index];
    const std::string value = parameter.format(stage.values[*index]);
    if (parameter.kind == ParameterKind::Table && note.bound == "@file")
        return fmt::format("@file({})", value);
    return parameter.undeclared && parameter.counter == Counter::None ? value : "";
}

}  // namespace

void declare(Model& model, const BindingNote& note, const std::string& declaration) {
    const std::shared_ptr<const Filter> filter = model.selected_stage()->filter;
    change_setup(model, [&](HostSetup& given) {
        if (note.is_macro()) return given.add_define(note.name + '=' + declaration);
        given.add_bind(bind_for(*filter, note, declaration).text(), filter->file.value().parent_path());
    });
    // Otherwise an earlier setting would hide the new declaration.
    Stage& stage = *model.selected_stage();
    if (stage.filter == filter) return;
    stage.overrides.erase(note.setting);
    stage.stored_values.erase(note.setting);
}

void add_build_options(Model& model, const std::string& options) {
    const std::filesystem::path folder = model.selected_stage()->filter->file.value().parent_path();
    change_setup(model, [&](HostSetup& given) { given.add_build_options(options, folder); });
}

void forget_setup(Model& model) {
    Stage& stage = *model.selected_stage();
    stage = stage.with_filter(load_filter_or_placeholder(stage.filter->spec_name(), stage.filter->kernel));
    model.view.selection.parameter.reset();
}

std::string launch_file_for(const Stage& stage, const std::filesystem::path& folder) {
    Filter filter = *stage.filter;
    if (!filter.fault) filter.recipe.setup.defines = macro_settings(stage);
    for (BindingNote& note : filter.notes) {
        const std::string declaration = declaration_from_setting(stage, note);
        if (declaration.empty()) continue;
        note.bound = declaration;
        note.source = Provenance::Declared;
    }
    return launch_file_text(filter, folder);
}

OutputArrays shown_arrays(const Model& model) {
    const std::shared_ptr<const Frame>& frame = model.results.frame;
    return frame && !frame->presentation.panes.empty() ? arrays_of(frame->presentation.panes.back().passes)
                                                       : OutputArrays();
}

bool has_same_code(const View& a, const View& b) {
    const auto code = [](const Stage& stage) { return stage.filter->source_digest; };
    return a.picture == b.picture && std::ranges::equal(a.chain, b.chain, {}, code, code);
}

std::optional<View> view_to_audit(const Model& model) {
    const Frame& frame = *model.results.frame;
    if (frame.request.grid || frame.request.panes.empty() || frame.presentation.panes.empty() ||
        !frame.error.empty() || !frame.pyramids.empty() || model.view.playback.playing ||
        model.view.continuous)
        return std::nullopt;
    const View& view = frame.request.panes.back().view;
    const auto is_users = [](const Stage& stage) { return !stage.filter->is_built_in(); };
    // It cannot be interrupted, and a kernel would print again.
    const auto is_slow = [](const PassTiming& pass) {
        return pass.partial || pass.provisional || pass.duration() > Milliseconds(200);
    };

    if (std::ranges::none_of(view.chain, is_users) ||
        std::ranges::any_of(frame.presentation.panes.back().passes, is_slow))
        return std::nullopt;
    const Audit& last = model.results.audit;
    if (view == last.view || (has_same_code(view, last.view) && last.warnings.empty()) ||
        may_print(view.chain))
        return std::nullopt;
    return view;
}

}  // namespace klens
