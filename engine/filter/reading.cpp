#include "filter/reading.hpp"

#include <fmt/format.h>

#include "filter/launch_file.hpp"
#include "support/os.hpp"
#include "syntax/reader.hpp"

namespace klens {
namespace {

/// Without what follows from them.
Filter inputs_of(Filter filter) {
    return {std::move(filter.name),   std::move(filter.file),    std::move(filter.headers),
            std::move(filter.kernel), std::move(filter.given),   std::move(filter.recipe),
            std::move(filter.source), std::move(filter.outlines)};
}

/// A --bind may declare a macro, as its own comment would.
void declare_macros(HostSetup& setup) {
    std::erase_if(setup.binds, [&](const Bind& bind) {
        const auto define = std::ranges::find(setup.defines, bind.argument, &Define::name);
        if (define != setup.defines.end()) define->declaration = bind.declaration;
        return define != setup.defines.end();
    });
}

std::vector<Outline> read_outlines(const Filter& filter, const Macros& device) {
    const HostSetup& setup = filter.recipe.setup;
    OutlineRequest request{filter.source, setup.definitions(), setup.standard(), filter.recipe.launches, "",
                           device};
    if (!filter.kernel.empty()) request.kernels = {filter.kernel};
    if (std::ranges::count(setup.options, "-cl-fast-relaxed-math") != 0)
        request.definitions += "#define __FAST_RELAXED_MATH__ 1\n";
    for (const Bind& bind : setup.binds) request.declarations += bind.declaration + '\n';
    try {
        std::vector outlines{outline_source(request)};
        request.opposite = true;
        if (!outlines[0].device_macros.empty()) outlines.push_back(outline_source(request));
        for (const auto& macro : device) outlines[0].device_macros.push_back(macro.first);
        return outlines;
    } catch (const Error& error) {
        throw Error(fmt::format("{}: {}", filter.spec_name(), error.what()));
    }
}

}  // namespace

Filter parse_filter(std::string_view text, const std::filesystem::path& path, std::string_view kernel,
                    const HostSetup& given, std::vector<std::string>* sought) {
    Filter filter{.name = path.stem().string(), .kernel = std::string(kernel), .given = given};
    if (path.has_parent_path()) filter.file = path;
    std::vector<std::string>& needed = sought != nullptr ? *sought : filter.headers;
    SourceRequest sources;
    if (is_launch_path(path.string())) {
        if (!kernel.empty())
            throw UsageError(
                fmt::format("kernel= is for .cl files; {} names its kernels itself", path.string()));
        filter.recipe = parse_launch_file(text, path);
        for (const std::string& source : filter.recipe.sources) {
            if (std::ranges::count(needed, source) == 0) needed.push_back(source);
        }
        std::size_t bytes_left = max_text_bytes;
        for (const std::string& source : filter.recipe.sources)
            bytes_left -=
                sources.files.emplace_back(SourceFile{source, read_file(source, bytes_left)}).text.size();
    } else {
        filter.recipe.sources = {path.string()};
        sources.files = {{path.string(), std::string(text)}};
    }
    filter.recipe.setup.add(given);
    declare_macros(filter.recipe.setup);
    sources.folders = filter.recipe.setup.include_folders;
    filter.source = resolve_source(sources, needed);
    if (sought != nullptr) filter.headers = needed;
    return read_filter(std::move(filter));
}

Filter read_filter(Filter filter, const Macros& device) {
    filter.outlines = std::make_shared<const std::vector<Outline>>(read_outlines(filter, device));
    return bind_filter(inputs_of(std::move(filter)));
}

Filter with_constants(const Filter& filter, const std::map<std::string, int>& constants) {
    Filter edited = inputs_of(filter);
    for (Define& define : edited.recipe.setup.defines) {
        if (constants.contains(define.name)) define.value = std::to_string(constants.at(define.name));
    }
    std::vector<CommentedMacro> macros = filter.outline().tuned_macros;
    for (CommentedMacro& macro : macros) {
        if (!constants.contains(macro.name)) continue;
        macro.value = std::to_string(constants.at(macro.name));
        // It takes its comment's room too, so that every offset holds, and a built-in needs no reading.
        const std::size_t room = macro.text.end - macro.text.begin;
        edited.source.replace(macro.text.begin, room, fmt::format("{:<{}}", macro.value, room));
    }
    std::vector<Outline> outlines = filter.file ? read_outlines(edited, {}) : *filter.outlines;
    for (Outline& outline : outlines) outline.tuned_macros = macros;
    edited.outlines = std::make_shared<const std::vector<Outline>>(std::move(outlines));
    return bind_filter(std::move(edited));
}

}  // namespace klens
