#include "filter/launch_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.hpp"

namespace klens {
namespace {

constexpr std::string_view launch_format = "klens-launch";
constexpr int launch_version = 1;
constexpr std::size_t most_launches = 256;

/// Its first word, and the rest.
std::pair<std::string_view, std::string_view> head_of(std::string_view line) {
    const std::size_t end = std::min(line.find_first_of(" \t"), line.size());
    return {line.substr(0, end), trim(line.substr(end))};
}

void check_version(std::string_view line) {
    const auto [format, version] = head_of(line);
    if (format != launch_format || !parse_number(version))
        throw Error(fmt::format("a launch file starts with the line '{} {}'", launch_format, launch_version));
    if (parse_number(version) != launch_version)
        throw Error(
            fmt::format("it is of version {}, and this klens reads version {}", version, launch_version));
}

void read_launch(std::string_view text, Recipe& recipe) {
    const auto [kernel, attributes] = head_of(text);
    if (recipe.launches.size() == most_launches)
        throw Error(fmt::format("there are over {} launches", most_launches));
    if (!attributes.empty() && !attributes.starts_with('@'))
        throw Error("write launch KERNEL, and then attributes such as @local(16, 16)");
    recipe.launches.emplace_back(kernel);
    if (!attributes.empty())
        recipe.setup.add_bind(fmt::format("{}:{}", recipe.launches.size(), attributes), {});
}

void read_line(std::string_view line, const std::filesystem::path& folder, Recipe& recipe) {
    const auto [keyword, rest] = head_of(line);
    const std::size_t colon = line.find(':');
    const std::string_view argument = trim(line.substr(0, colon));
    if (line.starts_with('@') && !recipe.launches.empty()) {
        recipe.setup.add_bind(fmt::format("{}:{}", recipe.launches.size(), line), {});
    } else if (colon != std::string_view::npos && argument.find_first_of(" \t") == std::string_view::npos) {
        if (recipe.launches.empty())
            throw Error(fmt::format("'{}' is declared before the first launch", argument));
        if (trim(line.substr(colon + 1)).empty())
            throw Error(fmt::format("'{}' lacks its declaration", argument));
        recipe.setup.add_bind(
            fmt::format("{}:{}={}", recipe.launches.size(), argument, line.substr(colon + 1)), folder);
    } else if (keyword == "description") {
        recipe.description = rest;
    } else if (keyword == "source" && !rest.empty()) {
        recipe.sources.push_back((folder / rest).lexically_normal().string());
    } else if (keyword == "define") {
        recipe.setup.add_define(rest);
    } else if (keyword == "include") {
        recipe.setup.add_include_folder(rest, folder);
    } else if (keyword == "options") {
        recipe.setup.add_build_options(rest, folder);
    } else if (keyword == "launch" && !rest.empty()) {
        read_launch(rest, recipe);
    } else {
        throw Error(fmt::format(
            "'{}' is not understood. A line is 'ARGUMENT: DECLARATION', or one of description, source, "
            "define, include, options and launch, with its value",
            line));
    }
}

std::string note_lines(const BindingNote& note, const std::filesystem::path& folder) {
    if (note.is_macro()) return fmt::format("\n# GUESS: {0} {1}.\n# define {0}=0\n", note.name, note.gets);
    const bool is_launch = note.name.empty();
    const auto line = [&](const std::string& declaration) {
        return fmt::format("{}{}{}\n", note.name, is_launch ? "" : ": ",
                           with_portable_paths(declaration, folder));
    };
    std::string text =
        is_launch ? fmt::format("\nlaunch {}{}{}\n", note.kernel, note.bound.empty() ? "" : " ", note.bound)
                  : "";
    if (!is_launch && !note.bound.empty()) text += "    " + line(note.bound);
    if (note.source == Provenance::Missing) {
        text += fmt::format("    # NEEDED: {} is a {}. For example:\n", note.name, note.type);
        for (const BindingChoice& choice : note.choices)
            text += fmt::format("    #   {}\n    # {}", choice.meaning, line(choice.declaration));
    }
    if (note.source != Provenance::Guessed) return text;
    return text + fmt::format("    # GUESS: {} {}.\n    # {}", is_launch ? note.kernel : note.name, note.gets,
                              line(note.declaration));
}

}  // namespace

bool is_launch_path(std::string_view name) {
    return lowercase(name).ends_with(".launch");
}

Recipe parse_launch_file(std::string_view text, const std::filesystem::path& path) {
    Recipe recipe;
    std::size_t number = 0;
    try {
        const std::string plain = plain_text(text);
        bool versioned = false;
        for (const std::string_view whole : lines_of(plain)) {
            ++number;
            const std::string_view line = trim(whole);
            if (line.empty() || line.starts_with('#')) continue;
            versioned ? read_line(line, path.parent_path(), recipe) : check_version(line);
            versioned = true;
        }
        number = 0;
        if (!versioned) check_version("");
        if (recipe.sources.empty()) throw Error("it names no source; add a line such as 'source blur.cl'");
        if (recipe.launches.empty()) throw Error("it launches nothing; add a line such as 'launch blur'");
    } catch (const Error& error) {
        throw Error(fmt::format("{}{}: {}", path.string(), number == 0 ? "" : fmt::format(":{}", number),
                                error.what()));
    }
    return recipe;
}

std::string launch_file_text(const Filter& filter, const std::filesystem::path& folder) {
    const Recipe& recipe = filter.recipe;
    std::string text = fmt::format("{} {}\n", launch_format, launch_version);
    if (!recipe.description.empty()) text += fmt::format("description {}\n", recipe.description);
    for (const std::string& source : recipe.sources)
        text += fmt::format("source {}\n", portable_path(source, folder));
    for (const std::string& place : recipe.setup.include_folders)
        text += fmt::format("include {}\n", portable_path(place, folder));
    if (!recipe.setup.options.empty()) text += fmt::format("options {}\n", join(recipe.setup.options, " "));
    for (const Define& define : recipe.setup.defines) text += fmt::format("define {}\n", define.text());
    for (const std::string& name : filter.undefined_names())
        text += fmt::format("# NEEDED: {0} is not defined.\n# define {0}=\n", name);
    for (const BindingNote& note : filter.notes) text += note_lines(note, folder);
    // Their signatures do not compile yet.
    for (const std::string& kernel : filter.notes.empty() ? recipe.launches : std::vector<std::string>())
        text += fmt::format("\nlaunch {}\n", kernel);
    return text;
}

}  // namespace klens
