#include "format/sources.hpp"

#include <fmt/format.h>

#include <iomanip>
#include <sstream>

#include "support/os.hpp"
#include "support/text.hpp"
#include "syntax/reader.hpp"

namespace klens::capture {
namespace {

/// 2 if the text defines a kernel of that name in plain words, 1 if it only has the name, and otherwise 0.
int mention_of(std::string_view text, std::string_view kernel) {
    const auto is_in_name = [&](std::size_t at) {
        return at < text.size() &&
               (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
    };
    int best = 0;
    for (std::size_t at = text.find(kernel); at != std::string_view::npos; at = text.find(kernel, at + 1)) {
        if (is_in_name(at - 1) || is_in_name(at + kernel.size())) continue;
        const std::size_t start = text.find_last_of(";{}", at) + 1;
        const std::size_t end = text.find_first_of(";{", at);
        if (text.substr(start, at - start).find("kernel") != std::string_view::npos &&
            end != std::string_view::npos && text[end] == '{')
            return 2;
        best = 1;
    }
    return best;
}

}  // namespace

ProgramSources sources_of(const Recording& recording, const Build& build) {
    ProgramSources sources{{}, build.linked, build.options, build.id};
    for (const Unit& unit : build.units) sources.units.push_back({recording.read(unit.source), unit.options});
    return sources;
}

std::vector<std::string> include_folders_in(std::string_view options, const std::filesystem::path& base) {
    std::vector<std::string> folders;
    std::istringstream words{std::string(options)};
    while (words >> std::ws && !words.eof()) {
        const bool is_folder = options.substr(words.tellg()).starts_with("-I");
        std::string word;
        words.ignore(is_folder ? 2 : 0) >> std::quoted(word);
        if (is_folder) folders.push_back((base / word).lexically_normal().string());
    }
    return folders;
}

std::size_t defining_unit(const ProgramSources& sources, std::string_view kernel) {
    const auto mention = [&](const SourceText& unit) { return mention_of(unit.text, kernel); };
    return std::ranges::max_element(sources.units, {}, mention) - sources.units.begin();
}

void replace_kernel(ProgramSources& sources, std::string_view kernel, std::string text) {
    if (sources.units.empty()) sources = {{{"", sources.linked ? "" : sources.link_options}}};
    sources.units[defining_unit(sources, kernel)].text = std::move(text);
}

Replacement Replacement::parse(std::string_view flag_value) {
    const std::size_t equals = flag_value.find('=');
    if (equals == 0 || equals == std::string_view::npos || equals + 1 == flag_value.size())
        throw UsageError(fmt::format("--replace takes KERNEL=FILE.cl, not '{}'", flag_value));
    const std::filesystem::path file = flag_value.substr(equals + 1);
    const std::string text = read_file(file, max_text_bytes);
    try {
        return {std::string(flag_value.substr(0, equals)), std::filesystem::absolute(file), plain_text(text)};
    } catch (const Error& error) {
        throw Error(fmt::format("cannot use {}: {}", file.string(), error.what()));
    }
}

std::string Replacement::resolved(const std::vector<std::string>& folders,
                                  const std::vector<NamedText>& headers,
                                  std::vector<std::string>* sought) const {
    SourceRequest request{{{file.string(), text}}, folders};
    for (const auto& [name, content] : headers) request.headers.push_back({name, content});
    std::vector<std::string> unwanted;
    return resolve_source(request, sought != nullptr ? *sought : unwanted);
}

}  // namespace klens::capture
