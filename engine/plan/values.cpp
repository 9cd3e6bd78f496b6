#include "plan/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "image/npy.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// Unless it is asked for, a buffer is read back only up to this many numbers.
constexpr std::size_t most_shown_unasked = 65536;

Size work_items(const Variant& variant, Size picture) {
    switch (variant.pass().coverage) {
        case Coverage::Transposed: return {picture.height, picture.width};
        case Coverage::Pixels: return {static_cast<int>(picture.area()), 1};
        case Coverage::Rows: return {picture.height, 1};
        case Coverage::Columns: return {picture.width, 1};
        case Coverage::Grid: break;
    }
    const std::size_t lanes = variant.pass().adapts() && variant.form == Form::Cpu ? cpu_lanes : 1;
    return {static_cast<int>(divide_up(picture.width, lanes * variant.item.width)),
            static_cast<int>(divide_up(picture.height, variant.item.height))};
}

std::optional<Size> work_group(const DeviceDescription& device, const Launch& launch,
                               const Formula::Variables& variables, std::optional<Size> tuned) {
    const Pass& pass = launch.pass();
    Size group = device.form == Form::Cpu ? Size{16, 4} : Size{32, 4};
    if (pass.group) group = evaluate_shape(*pass.group, variables);
    // PoCL keeps a whole group's private arrays on one stack, which a larger group could overflow.
    const bool bounded = device.is_cpu && launch.checks_bounds;
    if (tuned && (!bounded || tuned->area() <= group.area())) group = *tuned;
    group = shrink_group(group, device.most_group_items, device.largest_group);
    // Without a bounds check its groups must divide the picture, as the driver's own do.
    if (launch.checks_bounds || (tuned && round_up(launch.items, group) == launch.items)) return group;
    return std::nullopt;
}

/// Missing axes are 1.
std::array<int, 3> evaluate_axes(std::string_view attribute, const std::vector<Formula>& axes,
                                 const Formula::Variables& variables) {
    std::array sides{1, 1, 1};
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const double side = axes[i](variables);
        if (side < 1 || side > 1e9)
            throw Error(
                fmt::format("@{} takes 1 to a billion, but '{}' gives {}", attribute, axes[i].text(), side));
        sides.at(i) = static_cast<int>(side);
    }
    return sides;
}

void bind_work_sizes(const DeviceDescription& device, const Stage& stage, const Formula::Variables& variables,
                     Launch& launch) {
    const Pass& pass = launch.pass();
    const std::array<int, 3> global = evaluate_axes("global", pass.global, variables);
    const std::array<int, 3> local = evaluate_axes("local", pass.local, variables);
    launch.items =
        pass.global.empty() ? work_items(launch.program.variant, launch.covers) : Size{global[0], global[1]};
    launch.checks_bounds = pass.group || pass.adapts();
    launch.needs_local = !pass.local.empty();
    launch.local = launch.needs_local
                       ? Size{local[0], local[1]}
                       : work_group(device, launch, variables,
                                    stage.tuning ? stage.tuning->group_of(pass.name) : std::nullopt);
    if (pass.needs_whole_groups && pass.shows_array() && launch.needs_local &&
        launch.global() != launch.items)
        throw Error(
            fmt::format("{} seems to check no bounds, so its {}x{} work-items must fill whole work-groups of "
                        "{}x{}. Use such a picture, "
                        "or if it does check, give it a @global",
                        pass.name, launch.items.width, launch.items.height, local[0], local[1]));
    launch.layers.reset();
    if (pass.global.size() == 3 || local[2] > 1)
        launch.layers = {static_cast<int>(divide_up(global[2], local[2])) * local[2], local[2]};
    if (launch.needs_local &&
        static_cast<double>(local[0]) * local[1] * local[2] > static_cast<double>(device.most_group_items))
        throw Error(fmt::format("{} needs work-groups of {}, and those of {} end at {} work-items", pass.name,
                                fmt::join(std::span(local).first(pass.local.size()), "x"), device.name,
                                device.most_group_items));
}

Formula::Variables picture_facts(const Launch& launch) {
    Formula::Variables facts{{"output_width", launch.covers.width}, {"output_height", launch.covers.height}};
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
        const auto* memory = std::get_if<binding::Memory>(&launch.arguments[i]);
        if (memory == nullptr || !memory->takes || launch.program.variant.filter->is_built_in()) continue;
        const Layout& layout = *memory->takes;
        const std::string& name = launch.pass().arguments[i].name;
        const std::size_t stride = layout.form == Form::Packed
                                       ? layout.row_bytes() / layout.packing.pixel_step()
                                       : layout.size.width;
        facts.insert({{name + ".width", layout.size.width},
                      {name + ".height", layout.size.height},
                      {name + ".channels", layout.packing.order.size()},
                      {name + ".pitch", layout.row_bytes()},
                      {name + ".stride", stride},
                      {name + ".offset", layout.packing.offset}});
    }
    return facts;
}

std::size_t axes_of(ImageKind kind) {
    if (kind == ImageKind::Line || kind == ImageKind::LineBuffer) return 1;
    return kind == ImageKind::Plane || kind == ImageKind::LineArray ? 2 : 3;
}

/// `lengths` has the slowest axis first, and may lack some.
ImageSize image_size(const Argument& argument, std::span<const std::size_t> lengths) {
    if (lengths.size() > axes_of(argument.type.image))
        throw Error(fmt::format("'{}' is a {}, which cannot hold {} entries", argument.name,
                                argument.type.text, fmt::join(lengths, " by ")));
    ImageSize size{argument.type.image};
    std::ranges::reverse_copy(lengths, size.sides.begin());
    return size;
}

void set_table(Resource& resource, const Argument& argument, AttachmentRef table) {
    if (argument.type.kind != ArgumentType::Kind::Image) {
        const Record& record = argument.type.record;
        if (table->numbers.size() % record.number_count() != 0)
            throw Error(fmt::format("each entry of '{}' takes {} numbers, and its table has {}",
                                    argument.name, record.number_count(), table->numbers.size()));
        resource.shape = BufferSize{record.bytes_for(table->numbers.size())};
        resource.origin = origin::Upload{std::move(table), record};
        return;
    }
    std::vector<std::size_t> lengths = table->shape;
    const std::size_t axes = axes_of(argument.type.image);
    if (lengths.size() > axes && lengths.front() == 1) lengths.erase(lengths.begin());
    // One more axis holds the channels.
    const bool has_channels = lengths.size() == axes + 1 && lengths.back() <= 4;
    const int channels = has_channels ? static_cast<int>(lengths.back()) : 1;
    resource.shape = image_size(argument, std::span(lengths).first(lengths.size() - (has_channels ? 1 : 0)));
    resource.origin = origin::Upload{std::move(table), Record({Scalar::Float, channels, 4}),
                                     argument.as_integers ? 1.0 / 255 : 1};
}

AttachmentRef table_of(std::vector<double> numbers, std::vector<std::size_t> shape = {}) {
    Attachment table{.numbers = std::move(numbers), .shape = std::move(shape)};
    table.digest =
        digest({reinterpret_cast<const char*>(table.numbers.data()), table.numbers.size() * sizeof(double)});
    return std::make_shared<const Attachment>(std::move(table));
}

/// With more entries, so that the result changes with `level` if the kernel reads beyond the table.
AttachmentRef with_spare_entries(AttachmentRef table, const Argument& argument, const Plan& plan,
                                 const Stage& stage) {
    // A device need only have 64 KiB of constant memory.
    constexpr std::size_t spare_bytes = 8192;
    const Record& record = argument.type.record;
    if (!plan.options.stale_level || stage.filter->is_built_in() ||
        argument.type.kind == ArgumentType::Kind::Image ||
        record.bytes_for(table->numbers.size()) > spare_bytes)
        return table;
    std::vector<double> numbers = table->numbers;
    const double level =
        *plan.options.stale_level * (record.members[0].type.scalar == Scalar::Float ? 1.0 : 255.0);
    numbers.insert(numbers.end(), spare_bytes / record.bytes * record.number_count(), level);
    return table_of(std::move(numbers));
}

void set_buffer(Resource& resource, const Argument& argument, const Formula::Variables& variables,
                binding::Memory& memory, bool is_all_there_is) {
    const auto& buffer = std::get<gets::Buffer>(argument.binding);
    const std::vector<std::size_t> lengths = evaluate_lengths(buffer.name, buffer.lengths, variables);
    resource.shape = BufferSize{product_of(lengths) * argument.type.record.bytes};
    if (argument.type.kind == ArgumentType::Kind::Image) resource.shape = image_size(argument, lengths);
    if (!memory.shown) return;
    const std::size_t numbers = product_of(lengths) * argument.type.record.number_count();
    const bool is_wanted = buffer.shown == gets::Buffer::Shown::Always || is_all_there_is;
    if (is_wanted && numbers > max_array_length)
        throw Error(fmt::format("the output '{}' has {} numbers, and at most {} are read back", buffer.name,
                                numbers, max_array_length));
    memory.shown->lengths = is_wanted || numbers <= most_shown_unasked ? lengths : std::vector<std::size_t>();
}

}  // namespace

void bind_values(Plan& plan, const Stage& stage, const Evaluation& evaluation, Launch& launch) {
    const Pass& pass = launch.pass();
    Formula::Variables facts = picture_facts(launch);
    facts.merge(evaluation.passes[launch.position].facts());
    const Formula::Variables variables = launch_variables(pass, stage, evaluation, std::move(facts));
    std::size_t local_bytes = 0;
    for (std::size_t i = 0; i < pass.arguments.size(); ++i) {
        const Argument& argument = pass.arguments[i];
        Binding& bound = launch.arguments[i];
        auto* memory = std::get_if<binding::Memory>(&bound);
        const auto resource = [&]() -> Resource& { return plan.resources[memory->resource]; };
        if (argument.as<gets::Numbers>() != nullptr && memory != nullptr) {
            set_table(resource(), argument, table_of(argument_numbers(argument, stage, variables)));
        } else if (argument.as<gets::Numbers>() != nullptr) {
            bound = binding::Numbers{argument.type.record, argument_numbers(argument, stage, variables)};
        } else if (const auto* table = argument.as<gets::Table>()) {
            set_table(resource(), argument,
                      with_spare_entries(table_of(table_entries(argument, variables),
                                                  evaluate_lengths(argument.name, table->lengths, variables)),
                                         argument, plan, stage));
        } else if (const auto* attached = argument.as<gets::Attached>()) {
            set_table(
                resource(), argument,
                with_spare_entries(stage.values[attached->parameter].attachment, argument, plan, stage));
        } else if (argument.as<gets::Buffer>() != nullptr) {
            set_buffer(resource(), argument, variables, *memory, !evaluation.result_pass);
        } else if (const auto* local = argument.as<gets::Local>()) {
            const std::size_t bytes = product_of(evaluate_lengths(argument.name, local->lengths, variables)) *
                                      argument.type.record.bytes;
            bound = binding::Local{bytes};
            local_bytes += bytes;
        } else if (const auto* sampler = argument.as<gets::Sampler>()) {
            bound = binding::Sampler{sampler->mode};
        }
    }
    if (local_bytes > plan.device.local_memory_bytes)
        throw Error(fmt::format("{} asks for {} of local memory, and {} has {}", pass.name,
                                format_bytes(local_bytes), plan.device.name,
                                format_bytes(plan.device.local_memory_bytes)));
    Program& program = launch.program;
    program.variant.fix_values(stage, variables);
    program.key = program.variant.key();
    bind_work_sizes(plan.device, stage, variables, launch);
    launch.tuned = stage.tuning && *stage.tuning != Tuning{};
}

}  // namespace klens
