#include "filter/library.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "filter/launch_file.hpp"
#include "filter/reading.hpp"
#include "klens/error.hpp"
#include "support/embedded.hpp"
#include "support/os.hpp"
#include "support/text.hpp"
#include "syntax/reader.hpp"

namespace klens {
namespace {

std::string_view embedded_text(std::string_view folder, std::string_view file) {
    return find_embedded(embedded_kernels(), fmt::format("{}{}", folder, file)).value();
}

std::shared_ptr<const Filter> embedded_filter(std::string_view folder, std::string_view name,
                                              std::string_view kernel, Dialect dialect) {
    ReaderReply read = built_in_source(fmt::format("{}{}.cl", folder, name));
    Filter filter{.name = std::string(name),
                  .kernel = std::string(kernel),
                  .source = std::move(read.source.text),
                  .outlines = std::make_shared<const std::vector<Outline>>(1, std::move(read.outline))};
    return std::make_shared<Filter>(bind_filter(std::move(filter), dialect));
}

void check_built_in(std::string_view name) {
    if (is_built_in(name)) return;
    if (const std::string_view before = name.substr(0, name.find('=')); is_built_in(before))
        throw UsageError(fmt::format(
            "write a colon before a filter's settings, as in {}:NAME=VALUE, not '{}'", before, name));
    if (lowercase(name).ends_with(".json"))
        throw UsageError(
            fmt::format("{} is not one filter. If it is a preset, give it with -f or --preset", name));
    throw UsageError(
        fmt::format("no filter is called '{}'. Give the path of a .cl or .launch file, or one of: {}", name,
                    join(built_in_filter_names())));
}

/// Only klens.h is sure to stay as it is.
void write_out(std::string_view text, std::set<std::string_view>& done, std::string& out) {
    constexpr std::string_view include = "#include \"";
    for (const std::string_view line : lines_of(trim(text))) {
        const std::string_view header =
            line.starts_with(include) ? words_of(line.substr(include.size()), "\"").front() : "";
        if (line == "#pragma once" || (!header.empty() && !done.insert(header).second)) continue;
        if (header.starts_with("klens_")) {
            write_out(embedded_text("include/", header), done, out);
        } else {
            out.append(line);
        }
        out += '\n';
    }
}

}  // namespace

std::vector<std::string> built_in_filter_names() {
    std::vector<std::string> names;
    for (const EmbeddedFile& file : embedded_kernels()) {
        const std::filesystem::path path(file.name);
        if (!path.has_parent_path()) names.push_back(path.stem().string());
    }
    return names;
}

bool is_built_in(std::string_view name) {
    return std::ranges::count(built_in_filter_names(), name) != 0;
}

std::vector<std::shared_ptr<const Filter>> built_in_filters() {
    std::vector<std::shared_ptr<const Filter>> filters;
    std::map<std::string, int> members;
    for (const std::string& name : built_in_filter_names())
        ++members[filters.emplace_back(load_filter(name))->category];
    // The largest category first.
    std::ranges::stable_sort(filters, {}, [&](const auto& filter) {
        return std::pair(-members[filter->category], filter->category);
    });
    return filters;
}

bool is_filter_path(std::string_view name) {
    return lowercase(name).ends_with(".cl") || is_launch_path(name);
}

std::shared_ptr<const Filter> load_filter(std::string_view name, std::string_view kernel,
                                          const HostSetup& given, std::vector<std::string>* sought) {
    if (is_filter_path(name))
        return std::make_shared<Filter>(parse_filter(read_file(name, max_text_bytes),
                                                     std::filesystem::absolute(name), kernel, given, sought));
    check_built_in(name);
    if (!kernel.empty()) throw UsageError(fmt::format("kernel= is for .cl files, and {} is built in", name));
    return embedded_filter("", name, "", Dialect::Filter);
}

std::shared_ptr<const Filter> load_filter_or_placeholder(std::string_view name, std::string_view kernel,
                                                         const HostSetup& given) {
    // The fault may be in a header, so those must be watched too.
    std::vector<std::string> sought;
    try {
        return load_filter(name, kernel, given, &sought);
    } catch (const Error& error) {
        if (!is_filter_path(name)) throw;
        const std::filesystem::path file = std::filesystem::absolute(name);
        Filter placeholder{.name = file.stem().string(),
                           .file = file,
                           .headers = sought,
                           .kernel = std::string(kernel),
                           .given = given,
                           .source_digest = digest(file.string() + error.what() + given.flags()),
                           .fault = error.what()};
        if (const auto* unbound = dynamic_cast<const BindingError*>(&error)) {
            placeholder.recipe = unbound->draft->recipe;
            placeholder.outlines = unbound->draft->outlines;
            placeholder.kernels = unbound->draft->kernels;
            placeholder.notes = unbound->draft->notes;
        }
        return std::make_shared<Filter>(std::move(placeholder));
    }
}

std::shared_ptr<const Filter> load_internal_filter(std::string_view name, std::string_view kernel,
                                                   Dialect dialect) {
    return embedded_filter("internal/", name, kernel, dialect);
}

std::string starter_filter(std::string_view name) {
    // With a suffix, since a name such as "mix" or "half" means something to OpenCL.
    std::string identifier = fmt::format("{}_filter", name);
    std::ranges::replace_if(
        identifier, [](unsigned char c) { return c > 127 || std::isalnum(c) == 0; }, '_');
    if (std::isdigit(identifier[0]) != 0) identifier = fmt::format("_{}", identifier);
    std::string text(embedded_text("internal/", "starter.cl"));
    constexpr std::string_view placeholder = "starter";
    return text.replace(text.find(placeholder), placeholder.size(), identifier);
}

std::string standalone_copy(std::string_view name) {
    check_built_in(name);
    std::set<std::string_view> done;
    std::string text;
    write_out(embedded_text("", fmt::format("{}.cl", name)), done, text);
    return text;
}

}  // namespace klens
