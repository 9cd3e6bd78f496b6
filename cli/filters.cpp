#include <fmt/format.h>

#include "commands.hpp"
#include "filter/library.hpp"
#include "filter/preset.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

struct FiltersArguments {
    std::string name;
    DeviceFlags device;
    bool json = false;
};

Json number_json(const Parameter& parameter, double number) {
    return parameter.type.scalar == Scalar::Float ? Json(number) : Json(static_cast<std::int64_t>(number));
}

Json filter_json(const Filter& filter) {
    Json parameters = Json::array();
    for (const Parameter& parameter : filter.parameters) {
        const std::optional<Range>& range = parameter.range;
        Json entry{{"name", parameter.name},
                   {"type", parameter.type_name()},
                   {"default", value_to_json(parameter, parameter.default_value)},
                   {"min", range ? number_json(parameter, range->min) : Json()},
                   {"max", range ? number_json(parameter, range->max) : Json()},
                   {"help", parameter.help}};
        if (parameter.kind == ParameterKind::Choice) entry["choices"] = parameter.choices;
        parameters.push_back(entry);
    }
    return {{"name", filter.name}, {"description", filter.description}, {"parameters", parameters}};
}

void print_filter(const Filter& filter) {
    fmt::print("{}\n", filter.name);
    if (!filter.description.empty()) fmt::print("{}", wrap(filter.description, 2, 80));
    for (const Parameter& parameter : filter.parameters) {
        const std::string setting =
            fmt::format("{}={}", parameter.name, parameter.format(parameter.default_value));
        fmt::print("  {:<22} {}\n{}", setting, parameter.accepted(), wrap(parameter.help, 25, 80));
    }
}

void list_filters(const FiltersArguments& arguments) {
    const std::vector<std::string> names =
        arguments.name.empty() ? built_in_filter_names() : std::vector{arguments.name};
    Json filters = Json::array();
    for (const std::string& name : names) {
        const std::shared_ptr<const Filter> filter = load_filter(name);
        filters.push_back(filter_json(*filter));
        if (arguments.json) continue;
        if (filters.size() > 1) fmt::print("\n");
        print_filter(*filter);
    }
    if (arguments.json) print_json({{"filters", filters}});
}

}  // namespace

void add_filters_command(CLI::App& app) {
    const auto arguments = std::make_shared<FiltersArguments>();
    CLI::App& command = *app.add_subcommand("filters", "Describe the built-in filters, or one filter");
    command.add_option("NAME", arguments->name, "A built-in's name or a .cl file")->type_name("");
    // Every command accepts them, so that scripts can pass the same flags to all.
    arguments->device.add_to(*command.add_option_group(""));
    add_json_flag(command, arguments->json);
    command.callback([arguments] { list_filters(*arguments); });
}

}  // namespace klens
