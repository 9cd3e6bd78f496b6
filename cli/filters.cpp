#include <fmt/format.h>

#include "commands.hpp"
#include "filter/library.hpp"
#include "graph/preset.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

struct FiltersArguments {
    std::string name;
    KernelFlags kernels;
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
    return {{"name", filter.name},
            {"description", filter.description},
            {"details", filter.details},
            {"category", filter.category},
            {"example", filter.example},
            {"parameters", parameters},
            {"side_inputs", filter.side_inputs()},
            {"side_outputs", filter.side_outputs()},
            {"remembers", filter.remembers()}};
}

void print_filter(const Filter& filter) {
    fmt::print("{}\n{}", filter.name, wrap(filter.description, 2, 80));
    if (!filter.details.empty()) {
        for (const std::string_view paragraph : words_of(filter.details, "\n"))
            fmt::print("\n{}", wrap(paragraph, 2, 80));
        fmt::print("\n");
    }
    for (const Parameter& parameter : filter.parameters) {
        const std::string setting =
            fmt::format("{}={}", parameter.name, parameter.format(parameter.default_value));
        fmt::print("  {:<22} {}\n{}", setting, parameter.accepted(), wrap(parameter.help, 25, 80));
    }
    if (!filter.side_outputs().empty())
        fmt::print("\n  In a graph it also gives: {}\n", join(filter.side_outputs()));
    if (!filter.example.empty()) fmt::print("\n  Try: -f '{}:{}'\n", filter.name, filter.example);
}

/// A few lines a filter.
void print_library(const std::vector<std::shared_ptr<const Filter>>& filters) {
    constexpr std::size_t indent = 18;
    std::string category;
    for (const std::shared_ptr<const Filter>& filter : filters) {
        if (std::exchange(category, filter->category) != filter->category)
            fmt::print("{}{}\n", filter == filters.front() ? "" : "\n", category);
        std::vector<std::string> settings;
        for (const Parameter& parameter : filter->parameters)
            settings.push_back(
                fmt::format("{}={}", parameter.name, parameter.format(parameter.default_value)));
        fmt::print("  {:<{}}{}{}", filter->name, indent - 2,
                   wrap(filter->description, indent, 80).substr(indent),
                   wrap(join(settings, " "), indent, 80));
    }
    fmt::print("\nPresets\n  {}\n", join(built_in_preset_names()));
    fmt::print("\n'klens filters NAME' explains one, and its parameters.\n");
}

void list_filters(const FiltersArguments& arguments) {
    const std::vector<std::shared_ptr<const Filter>> filters =
        arguments.name.empty() ? built_in_filters()
                               : std::vector{arguments.kernels.read(arguments.name).filter};
    if (arguments.json) {
        Json list = Json::array();
        for (const std::shared_ptr<const Filter>& filter : filters) list.push_back(filter_json(*filter));
        print_json({{"filters", list}});
    } else if (arguments.name.empty()) {
        print_library(filters);
    } else {
        print_filter(*filters.front());
    }
}

}  // namespace

void add_filters_command(CLI::App& app) {
    const auto arguments = std::make_shared<FiltersArguments>();
    CLI::App& command = *app.add_subcommand("filters", "Describe the built-in filters, or one filter");
    command.add_option("NAME", arguments->name, "A built-in's name or a .cl file")->type_name("");
    arguments->kernels.add_to(command);
    // Every command accepts them, so that scripts can pass the same flags to all.
    arguments->device.add_to(*command.add_option_group(""));
    add_json_flag(command, arguments->json);
    add_examples(command, {"klens filters", "klens filters bilateral"});
    command.callback([arguments] { list_filters(*arguments); });
}

}  // namespace klens
