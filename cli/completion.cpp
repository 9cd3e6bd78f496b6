// The shells' scripts in packaging/ pass the words typed so far, and offer the lines that this prints. With
// none, they offer files.
#include <fmt/format.h>

#include "commands.hpp"
#include "filter/library.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

using Candidates = std::vector<std::string>;

void add_files(Candidates& into, const std::string& typed, bool filters_only) {
    const std::string folder = typed.substr(0, typed.rfind('/') + 1);
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, ignored)) {
        const std::string name = entry.path().filename().string();
        if (name.starts_with('.') && !typed.substr(folder.size()).starts_with('.')) continue;
        const bool is_folder = entry.is_directory(ignored);
        if (is_folder || !filters_only || is_filter_path(name))
            into.push_back(folder + name + (is_folder ? "/" : ""));
    }
}

/// A name, or after its colon a parameter, or after that a choice.
Candidates spec_candidates(const std::string& typed) {
    const std::size_t colon = typed.find(':');
    Candidates found;
    if (colon == std::string::npos) {
        found = built_in_filter_names();
        add_files(found, typed, true);
        return found;
    }
    const std::string settled = typed.substr(0, typed.find_last_of(":,") + 1);
    const std::shared_ptr<const Filter> filter = load_filter(typed.substr(0, colon));
    for (const Parameter& parameter : filter->parameters) {
        const std::string setting = settled + parameter.name + '=';
        if (!typed.starts_with(setting)) {
            found.push_back(setting);
            continue;
        }
        const bool is_switch = parameter.kind == ParameterKind::Switch;
        for (const std::string& choice : is_switch ? Candidates{"true", "false"} : parameter.choices)
            found.push_back(setting + choice);
    }
    return found;
}

Candidates value_candidates(const CLI::Option& option, const std::string& typed) {
    const std::string type = option.get_type_name();
    if (type == "SPEC" || option.get_name() == "SPEC") return spec_candidates(typed);
    if (type == "FILTER") return built_in_filter_names();
    if (type == "DEVICE") return {"cpu", "gpu"};
    Candidates found;
    if (type == "LAYOUT") {
        for (const RawLayout& layout : raw_layouts()) found.emplace_back(layout.name);
    } else if (const std::size_t brace = type.find('{'); brace != std::string::npos) {
        for (const std::string_view member : words_of(std::string_view(type).substr(brace), "{,}"))
            found.emplace_back(member);
    }
    return found;
}

Candidates flags_of(const CLI::App& command) {
    Candidates found;
    for (const CLI::Option* option : command.get_options()) {
        if (!option->get_group().empty() && !option->get_lnames().empty())
            found.push_back("--" + option->get_lnames().front());
    }
    return found;
}

Candidates candidates(const CLI::App& app, const Candidates& words) {
    const std::string& typed = words.back();
    const CLI::App* command = &app;
    Candidates names;
    for (const CLI::App* other :
         app.get_subcommands([](const CLI::App* sub) { return !sub->get_group().empty(); })) {
        if (words.size() > 1 && other->get_name() == words.front()) command = other;
        if (words.size() == 1 && other->get_name().starts_with(typed)) names.push_back(other->get_name());
    }
    const std::string before = words.size() > 1 ? words[words.size() - 2] : "";
    const CLI::Option* flag = before.starts_with('-') ? command->get_option_no_throw(before) : nullptr;
    if (flag != nullptr && flag->get_type_size() != 0) return value_candidates(*flag, typed);
    if (typed.starts_with('-')) return flags_of(*command);
    if (typed.starts_with("sample:")) return {"sample:portrait", "sample:chart"};
    if (command->get_option_no_throw("SPEC") != nullptr || command->get_name() == "filters")
        return spec_candidates(typed);
    if (!names.empty()) add_files(names, typed, false);
    return names;
}

}  // namespace

void add_completion_command(CLI::App& app) {
    const auto words = std::make_shared<Candidates>();
    CLI::App& command = *app.add_subcommand("__complete", "For shells: complete the last word")->group("");
    // Each comes after a mark, which keeps it from being taken for a flag or a subcommand.
    command.add_option("WORDS", *words)->required();
    command.callback([&app, words] {
        for (std::string& word : *words) word.erase(0, 1);
        Candidates found = candidates(app, *words);
        std::ranges::sort(found);
        for (const std::string& candidate : found) {
            if (candidate.starts_with(words->back())) fmt::print("{}\n", candidate);
        }
    });
}

}  // namespace klens
