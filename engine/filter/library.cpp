#include "filter/library.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "klens/error.hpp"
#include "support/embedded.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

std::shared_ptr<const Filter> load_embedded_filter(std::string_view folder, std::string_view name,
                                                   Dialect dialect) {
    const std::string file = fmt::format("{}.cl", name);
    const std::string_view text = find_embedded(embedded_kernels(), std::string(folder) + file).value();
    return std::make_shared<Filter>(parse_filter(text, file, dialect));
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
    return lowercase(name).ends_with(".cl");
}

std::shared_ptr<const Filter> load_filter(std::string_view name) {
    if (is_filter_path(name)) {
        const std::string text = read_file(name);
        return std::make_shared<Filter>(parse_filter(text, std::filesystem::absolute(name)));
    }
    const std::vector<std::string> names = built_in_filter_names();
    if (std::ranges::count(names, name) != 0) return load_embedded_filter("", name, Dialect::Filter);
    throw UsageError(fmt::format("no filter is called '{}'. Give the path of a .cl file, or one of: {}", name,
                                 join(names)));
}

std::shared_ptr<const Filter> load_internal_filter(std::string_view name) {
    return load_embedded_filter("internal/", name, Dialect::Engine);
}

}  // namespace klens
