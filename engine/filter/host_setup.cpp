#include "filter/host_setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "filter/annotation.hpp"
#include "filter/parameter.hpp"
#include "image/samples.hpp"
#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

constexpr std::size_t most_entries = 4096;

bool is_name(std::string_view text, std::string_view also = "") {
    return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
        return (c < 128 && std::isalnum(c) != 0) || c == '_' ||
               also.find(static_cast<char>(c)) != std::string_view::npos;
    });
}

void check_is_one_line(std::string_view what, std::string_view text) {
    if (text.find_first_of(std::string_view("\n\r\0", 3)) != std::string_view::npos)
        throw UsageError(fmt::format("{} must stay on one line", what));
}

/// Between spaces, except inside quotes, which are dropped.
std::vector<std::string> option_words(std::string_view text) {
    std::vector<std::string> words(1);
    char quote = 0;
    for (const char c : text) {
        if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
            quote = quote == 0 ? c : '\0';
        } else if (quote == 0 && trim({&c, 1}).empty()) {
            words.emplace_back();
        } else {
            words.back() += c;
        }
    }
    if (quote != 0) throw UsageError(fmt::format("the build options '{}' lack a closing quote", text));
    std::erase(words, "");
    return words;
}

std::string with_paths(std::string_view declaration,
                       const std::function<std::string(const std::string&)>& change) {
    std::string text(declaration);
    for (const Attribute& attribute : parse_annotation(declaration).attributes) {
        const bool names_file =
            attribute.name == "file" || attribute.name == "picture" || attribute.name == "cube";
        if (!names_file || attribute.text.empty() || is_sample(attribute.text)) continue;
        const std::size_t start = text.find('@' + attribute.name + '(') + attribute.name.size() + 2;
        if (const std::size_t at = text.find(attribute.text, start); at != std::string::npos)
            text.replace(at, attribute.text.size(), change(attribute.text));
    }
    return text;
}

}  // namespace

std::string Define::text() const {
    return fmt::format("{}={}{}{}", name, value, declaration.empty() ? "" : " //: ", declaration);
}

std::string Bind::text() const {
    return fmt::format("{}{}{}{}{}", launch, launch.empty() ? "" : ":", argument, argument.empty() ? "" : "=",
                       declaration);
}

void HostSetup::add_define(std::string_view text) {
    check_is_one_line("a -D", text);
    const std::size_t comment = std::min(text.find("//:"), text.size());
    const std::string_view code = text.substr(0, comment);
    const std::size_t equals = code.find('=');
    Define define{std::string(trim(code.substr(0, equals))),
                  std::string(equals == std::string_view::npos ? "1" : trim(code.substr(equals + 1))),
                  std::string(trim(text.substr(std::min(comment + 3, text.size()))))};
    const std::string_view bare = std::string_view(define.name).substr(0, define.name.find('('));
    if (!is_name(bare) || std::isdigit(bare[0]) != 0 || !is_name(define.name, "(), ."))
        throw UsageError(fmt::format("-D takes NAME or NAME=VALUE, not '{}'", text));
    // Either would swallow the lines that follow it.
    if (define.value.ends_with('\\') || define.value.find("/*") != std::string::npos)
        throw UsageError(fmt::format("-D {} must not end in a backslash or hold '/*'", define.name));
    add(std::move(define));
}

void HostSetup::add_include_folder(std::string_view folder, const std::filesystem::path& base) {
    check_is_one_line("a -I", folder);
    if (folder.empty()) throw UsageError("-I needs a folder");
    const std::string whole = std::filesystem::absolute(base / folder).lexically_normal().string();
    if (std::ranges::count(include_folders, whole) == 0) include_folders.push_back(whole);
}

void HostSetup::add_build_options(std::string_view text, const std::filesystem::path& base) {
    const std::vector<std::string> words = option_words(text);
    for (std::size_t i = 0; i < words.size(); ++i) {
        const std::string& word = words[i];
        const bool is_ours = word.starts_with("-D") || word.starts_with("-I");
        if (is_ours && word.size() == 2 && ++i == words.size())
            throw UsageError(fmt::format("{} lacks its value", word));
        const std::string value =
            word.size() == 2 ? words[i] : word.substr(std::min<std::size_t>(word.size(), 2));
        if (word.starts_with("-D")) {
            add_define(value);
        } else if (word.starts_with("-I")) {
            add_include_folder(value, base);
        } else if (word.starts_with('-') && is_name(word, "-=.,+")) {
            std::erase(options, word);
            options.push_back(word);
        } else {
            throw UsageError(fmt::format(
                "'{}' is no build option; those look like -cl-fast-relaxed-math or -D N=4", word));
        }
    }
    if (const std::string asked = standard(); !asked.empty() && asked != "CL1.0" && asked != "CL1.1" &&
                                              asked != "CL1.2" && asked != "CL2.0" && asked != "CL3.0")
        throw UsageError(fmt::format("-cl-std takes CL1.1, CL1.2, CL2.0 or CL3.0, not '{}'", asked));
}

void HostSetup::add_bind(std::string_view text, const std::filesystem::path& base) {
    check_is_one_line("a --bind", text);
    Bind bind;
    std::string_view rest = trim(text);
    if (const std::size_t end = rest.find_first_of(":=@");
        end != std::string_view::npos && rest[end] == ':') {
        bind.launch = trim(rest.substr(0, end));
        rest = trim(rest.substr(end + 1));
    }
    const std::size_t equals = rest.starts_with('@') ? 0 : rest.find('=');
    if (equals != 0 && equals != std::string_view::npos) bind.argument = trim(rest.substr(0, equals));
    if (!rest.starts_with('@') && (!is_name(bind.argument, ".[]") || trim(rest.substr(equals + 1)).empty()))
        throw UsageError(
            fmt::format("--bind takes ARGUMENT=DECLARATION, as in 'src=@bgra', or a launch's attributes, "
                        "as in '@local(16, 16)', not '{}'",
                        text));
    if (bind.argument == "global" || bind.argument == "local" || bind.argument == "kernel")
        throw UsageError("a launch's sizes are given as in --bind '@global(width, height) @local(16, 16)'");
    try {
        bind.declaration = with_absolute_paths(trim(rest.substr(equals == 0 ? 0 : equals + 1)), base);
    } catch (const Error& error) {
        throw UsageError(error.what());
    }
    add(std::move(bind));
}

void HostSetup::add(Define define) {
    const auto same = std::ranges::find(defines, define.name, &Define::name);
    if (defines.size() == most_entries)
        throw UsageError(fmt::format("there are over {} macros", most_entries));
    (same != defines.end() ? *same : defines.emplace_back()) = std::move(define);
}

void HostSetup::add(Bind bind) {
    if (binds.size() == most_entries)
        throw UsageError(fmt::format("there are over {} bindings", most_entries));
    // A launch's attributes add up.
    std::erase_if(binds, [&](const Bind& old) {
        return old == bind ||
               (old.launch == bind.launch && old.argument == bind.argument && !bind.argument.empty());
    });
    binds.push_back(std::move(bind));
}

void HostSetup::add(const HostSetup& later) {
    for (Define define : later.defines) {
        // A new value leaves a control a control.
        const auto same = std::ranges::find(defines, define.name, &Define::name);
        if (same != defines.end() && define.declaration.empty()) define.declaration = same->declaration;
        add(std::move(define));
    }
    for (const std::string& folder : later.include_folders) add_include_folder(folder, {});
    for (const std::string& option : later.options) add_build_options(option, {});
    for (const Bind& bind : later.binds) add(bind);
}

std::string HostSetup::definitions() const {
    std::string text;
    for (const Define& define : defines) text += fmt::format("#define {} {}\n", define.name, define.value);
    return text;
}

std::string HostSetup::standard() const {
    constexpr std::string_view flag = "-cl-std=";
    std::string asked;
    for (const std::string& option : options) {
        if (option.starts_with(flag)) asked = option.substr(flag.size());
    }
    return asked;
}

std::string HostSetup::flags() const {
    std::string text;
    for (const Define& define : defines) text += " -D " + shell_word(define.text());
    for (const std::string& folder : include_folders) text += " -I " + shell_word(folder);
    if (!options.empty()) text += " --build-options=" + shell_word(join(options, " "));
    for (const Bind& bind : binds) text += " --bind " + shell_word(bind.text());
    return text;
}

std::string with_absolute_paths(std::string_view declaration, const std::filesystem::path& base) {
    return with_paths(declaration, [&](const std::string& path) {
        return std::filesystem::absolute(base / path).lexically_normal().string();
    });
}

std::string with_portable_paths(std::string_view declaration, const std::filesystem::path& base) {
    return with_paths(declaration, [&](const std::string& path) { return portable_path(path, base); });
}

}  // namespace klens
