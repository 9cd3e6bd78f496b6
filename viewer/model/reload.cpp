#include "model/reload.hpp"

#include "model/capture_view.hpp"

#include <fmt/format.h>

#include "filter/library.hpp"
#include "model/edits.hpp"

namespace klens {
namespace {

using Paths = std::set<std::filesystem::path>;

/// For a file that has gained a second kernel, the one that ran before.
std::shared_ptr<const Filter> load_again(const Filter& old, std::vector<std::string>& sought) {
    if (old.fault)
        return old.kernel.empty() ? load_any_kernel(old.file.value(), old.given)
                                  : load_filter_or_placeholder(old.spec_name(), old.kernel, old.given);
    try {
        return load_filter(old.spec_name(), old.kernel, old.given, &sought);
    } catch (const SeveralKernels&) {
        return load_filter(old.spec_name(), old.passes.back().name, old.given);
    }
}

/// Reads each file once, however many stages and steps of history use it.
class Reloader {
public:
    Reloader(Model& model, const Paths& saved) : model_(model), saved_(saved) {}

    std::shared_ptr<const Filter> current(const std::shared_ptr<const Filter>& filter) {
        const auto was_saved = [&](const std::filesystem::path& path) { return saved_.contains(path); };
        if (!filter->file) return filter;
        const std::filesystem::path& file = *filter->file;
        std::vector<std::string>& awaited = model_.results.awaited_headers[file];
        if (!was_saved(file) && std::ranges::none_of(filter->headers, was_saved) &&
            std::ranges::none_of(awaited, was_saved))
            return filter;
        const auto [entry, is_new] =
            filters_.try_emplace({file, filter->kernel + filter->given.flags(), filter->fault.has_value()});
        if (is_new) {
            attempt(file, [&, &entry = entry] { entry->second = load_again(*filter, awaited); });
        }
        if (!entry->second || entry->second->source_digest == filter->source_digest) return filter;
        if (is_new)
            model_.view.notice = {.text = fmt::format("{} was saved", file.filename().string()),
                                  .awaited = entry->second};
        return entry->second;
    }

    void update(Chains& chains) {
        for (Chain& chain : chains) {
            for (Stage& stage : chain) update(stage);
        }
    }

private:
    void update(Stage& stage) {
        if (const auto filter = current(stage.filter); filter != stage.filter)
            stage = stage.with_filter(filter);
        for (std::size_t i = 0; i < stage.values.size(); ++i) {
            const Parameter& parameter = stage.filter->parameters[i];
            const std::string path = parameter.names_file() ? parameter.format(stage.values[i]) : "";
            if (!saved_.contains(path)) continue;
            if (values_.try_emplace(path).second)
                attempt(path, [&] { values_[path] = parameter.parse(path); });
            stage.values[i] = values_[path].value_or(stage.values[i]);
        }
    }

    void attempt(const std::filesystem::path& path, const std::function<void()>& read) {
        try {
            read();
            model_.results.file_faults.erase(path);
        } catch (const Error& error) {
            model_.results.file_faults[path] = error.what();
        }
    }

    Model& model_;
    const Paths& saved_;
    /// By file, kernel and setup, and whether it replaces a placeholder.
    std::map<std::tuple<std::filesystem::path, std::string, bool>, std::shared_ptr<const Filter>> filters_;
    std::map<std::string, std::optional<Value>> values_;
};

/// The program has been captured again.
void reopen_capture(Model& model) {
    try {
        const auto opened = std::make_shared<CaptureView>(model.captured->path);
        if (opened->recording->ending == capture::Ending::Unfinished) return;
        opened->take_choices_of(*model.captured);
        model.captured = opened;
        model.view.notice = {"Opened the new " + opened->path.filename().string()};
    } catch (const Error& error) {
        model.view.notice = {capitalised(error.what()), true};
    }
}

}  // namespace

Paths watched_files(const Model& model) {
    Chain all;
    for (const std::shared_ptr<const Filter>& filter : model.document.library) {
        if (!filter->is_built_in()) all.emplace_back(filter);
    }
    for (const Chain& chain : model.document.chains) all.insert(all.end(), chain.begin(), chain.end());
    const std::vector<std::string> files = files_read_by(all);
    Paths paths(files.begin(), files.end());
    for (const auto& awaited : model.results.awaited_headers)
        paths.insert(awaited.second.begin(), awaited.second.end());
    if (model.captured) paths.merge(model.captured->watched_files());
    return paths;
}

void reload(Model& model, const Paths& saved) {
    model.debugging.is_outdated = true;
    if (model.captured) model.captured->reload(saved);
    if (model.captured && saved.contains(model.captured->path)) reopen_capture(model);
    Reloader reloader(model, saved);
    reloader.update(model.document.chains);
    // Undo is for settings: it must not bring back code that is no longer in the file.
    model.document.history.amend([&](Chains& chains) { reloader.update(chains); });
    for (auto* filters : {&model.document.library, &model.view.grid.filters}) {
        for (std::shared_ptr<const Filter>& filter : *filters) filter = reloader.current(filter);
    }
    const Stage* selected = model.selected_stage();
    if (selected != nullptr && model.view.selection.parameter >= selected->values.size())
        model.view.selection.parameter.reset();
}

std::shared_ptr<const Filter> load_any_kernel(const std::filesystem::path& path, const HostSetup& given) {
    try {
        return load_filter(path.string(), "", given);
    } catch (const SeveralKernels& several) {
        // Each try reads the whole file.
        constexpr std::size_t most_tried = 8;
        for (const std::string& name :
             std::span(several.names).first(std::min(several.names.size(), most_tried))) {
            try {
                return load_filter(path.string(), name, given);
            } catch (const Error&) {
                continue;
            }
        }
        return load_filter_or_placeholder(path.string(), several.names.front(), given);
    } catch (const Error&) {
        return load_filter_or_placeholder(path.string(), "", given);
    }
}

void choose_kernel(Model& model, std::size_t stage, const std::string& kernel) {
    Stage& chosen = model.chain().at(stage);
    chosen = chosen.with_filter(
        load_filter_or_placeholder(chosen.filter->spec_name(), kernel, chosen.filter->given));
    model.view.selection = {stage};
    remember_filters(model);
}

}  // namespace klens
