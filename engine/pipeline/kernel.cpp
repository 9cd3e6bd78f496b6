#include "pipeline/kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "klens/error.hpp"

namespace klens {
namespace {

template <typename T>
void set_as(cl::Kernel& kernel, cl_uint index, int components, const Value& value) {
    std::array<T, 4> numbers{};
    std::ranges::transform(value.numbers, numbers.begin(), [](double number) {
        return std::is_floating_point_v<T> ? static_cast<T>(number) : static_cast<T>(std::llround(number));
    });
    // A three-component vector takes the room of four.
    kernel.setArg(index, sizeof(T) * (components == 3 ? 4 : components), numbers.data());
}

void set_number(cl::Kernel& kernel, cl_uint index, NumberType type, const Value& value) {
    constexpr std::array setters{set_as<cl_uchar>, set_as<cl_ushort>, set_as<cl_uint>,
                                 set_as<cl_ulong>, set_as<float>,     set_as<double>};
    const int which =
        std::countr_zero(static_cast<unsigned>(type.bytes)) + (type.scalar == Scalar::Float ? 2 : 0);
    setters.at(which)(kernel, index, type.components, value);
}

std::string shown_name(const Filter& filter) {
    return filter.is_built_in() ? filter.name : filter.spec_name();
}

Size evaluate_shape(const FormulaPair& shape, const Formula::Variables& variables) {
    const auto side = [&](const Formula& formula) {
        const double value = formula(variables);
        if (value < 1 || value > 4096) {
            throw Error(
                fmt::format("@item and @group take 1 to 4096, but '{}' gives {}", formula.text(), value));
        }
        return static_cast<int>(value);
    };
    return {side(shape.x), side(shape.y)};
}

}  // namespace

std::size_t Bindings::picture_bytes() const {
    std::set<cl_mem> counted;
    std::size_t bytes = 0;
    for (const auto& [name, image] : images) {
        if (counted.insert(image.memory()).second)
            bytes += image.layout.size.area() * pixel_bytes(image.layout.depth) / 4 * image.layout.channels;
    }
    return bytes;
}

Bindings initial_bindings(const Stage& stage, Shape input, Form form) {
    return {input.size, input.size, stage.values, evaluate_variables(stage, input, form)};
}

std::size_t buffer_bytes(const Argument& buffer, const Formula::Variables& variables) {
    const double length = buffer.length.value()(variables);
    if (length < 1 || length > std::numeric_limits<cl_int>::max())
        throw Error(fmt::format("the buffer '{}' cannot have {} entries", buffer.name, length));
    return static_cast<std::size_t>(length) * buffer.entry_bytes;
}

std::vector<float> table_entries(const Argument& argument, const Formula::Variables& variables) {
    const double length = argument.length.value()(variables);
    if (length < 1 || length > max_table_length) {
        throw Error(fmt::format("the table '{}' must have 1 to {} entries, not {}", argument.name,
                                max_table_length, length));
    }
    std::vector<float> entries(static_cast<std::size_t>(length));
    Formula::Variables with_index = variables;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        with_index["i"] = static_cast<double>(i);
        entries[i] = static_cast<float>(argument.formula.value()(with_index));
    }
    return entries;
}

void fix_values(Variant& variant, const Bindings& bindings) {
    for (const Argument& argument : variant.pass().arguments) {
        if (argument.folding != Folding::Never)
            variant.constants[argument.name] = std::llround(bindings.variables.at(argument.name));
    }
    for (const auto& [name, image] : bindings.images) variant.image_depths[name] = image.layout.depth;
    if (const auto& item = variant.pass().item) variant.item = evaluate_shape(*item, bindings.variables);
}

Variant plain_variant(const Stage& stage, const Bindings& bindings, Form form) {
    Variant variant{.filter = stage.filter, .form = form};
    for (const auto& [name, image] : bindings.images)
        variant.picture_depth = std::max(variant.picture_depth, image.layout.depth);
    fix_values(variant, bindings);
    return variant;
}

Kernel::Kernel(const Context& context, Variant variant)
    : context_(context),
      variant_(std::move(variant)),
      program_(context, variant_.source(), variant_.build_options(), shown_name(*variant_.filter)),
      handle_(program_.handle(), variant_.pass().name.c_str()) {
    const cl::Device& device = context.device.handle;
    info_ = std::make_shared<KernelInfo>(KernelInfo{
        .work_group_limit = handle_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device),
        .preferred_multiple = handle_.getWorkGroupInfo<CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE>(device),
        .local_bytes = handle_.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device),
        .private_bytes = handle_.getWorkGroupInfo<CL_KERNEL_PRIVATE_MEM_SIZE>(device),
        .build_log = program_.log()});
    group_limit_ = std::max<std::size_t>(info_->work_group_limit, 1);
    side_limits_ = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
    const auto required = handle_.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device);
    if (required[0] != 0)
        required_group_ = Size{static_cast<int>(required[0]), static_cast<int>(required[1])};
    if (std::ranges::count(variant_.pass().arguments, Role::Sampler, &Argument::role) != 0) {
        sampler_ = cl::Sampler(context.handle, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
    }
}

std::optional<Size> Kernel::group_shape(const Bindings& bindings) const {
    if (required_group_) return required_group_;
    const Pass& pass = variant_.pass();
    Size group = variant_.form == Form::Cpu ? Size{16, 4} : Size{32, 4};
    if (pass.group) group = evaluate_shape(*pass.group, bindings.variables);
    // PoCL keeps a whole group's private arrays on one stack, which a larger group could overflow.
    const bool bounded = context_.device.is_cpu() && (pass.group || pass.adapts());
    if (bindings.group && (!bounded || bindings.group->area() <= group.area())) group = *bindings.group;
    group.width = std::min(group.width, static_cast<int>(std::min<std::size_t>(side_limits_.at(0), 4096)));
    group.height = std::min(group.height, static_cast<int>(std::min<std::size_t>(side_limits_.at(1), 4096)));
    while (group.area() > group_limit_) (group.height > 1 ? group.height : group.width) /= 2;
    if (pass.group || pass.adapts()) return group;
    // The kernel may have no bounds check, so its groups must divide the picture, as the driver's own do.
    const Size items = items_for(bindings.size);
    const bool divides = items.width % group.width == 0 && items.height % group.height == 0;
    return bindings.group && divides ? std::optional(group) : std::nullopt;
}

std::size_t Kernel::items_to_fill_device(const Bindings& bindings) const {
    constexpr std::size_t threads_of_a_gpu_unit = 2048;
    const std::size_t group = group_shape(bindings).value_or(Size{16, 16}).area();
    return context_.device.handle.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>() *
           (context_.device.is_cpu() ? 2 * group : threads_of_a_gpu_unit);
}

Size Kernel::items_for(Size picture) const {
    switch (variant_.pass().coverage) {
        case Coverage::Transposed: return {picture.height, picture.width};
        case Coverage::Pixels: return {static_cast<int>(picture.area()), 1};
        case Coverage::Rows: return {picture.height, 1};
        case Coverage::Columns: return {picture.width, 1};
        case Coverage::Grid: break;
    }
    const std::size_t lanes = variant_.pass().adapts() && variant_.form == Form::Cpu ? cpu_lanes : 1;
    return {static_cast<int>(divide_up(picture.width, lanes * variant_.item.width)),
            static_cast<int>(divide_up(picture.height, variant_.item.height))};
}

cl::Event Kernel::launch(const cl::CommandQueue& queue, const Bindings& bindings, const Slice& slice) {
    set_arguments(bindings, slice);
    const auto [across, down] = items_for(bindings.size);
    for (;;) {
        const std::optional<Size> group = group_shape(bindings);
        const Size unit = group.value_or(Size{1, 1});
        const cl::NDRange global(divide_up(across, unit.width) * unit.width,
                                 divide_up(down, unit.height) * unit.height);
        try {
            cl::Event event;
            queue.enqueueNDRangeKernel(handle_, cl::NullRange, global,
                                       group ? cl::NDRange(unit.width, unit.height) : cl::NullRange, nullptr,
                                       &event);
            return event;
        } catch (const cl::Error& error) {
            // Some drivers refuse a size that their own limit allows.
            if (error.err() != CL_INVALID_WORK_GROUP_SIZE || required_group_ || unit.area() == 1) throw;
            group_limit_ = unit.area() / 2;
        }
    }
}

void Kernel::warm_up(Bindings bindings) {
    const std::optional<Size> group = group_shape(bindings);
    if (!group) return;  // The driver's choice of shape, and so its compiled code, depends on the size.
    // What a scratch buffer holds, only the earlier passes know.
    if (std::ranges::count(variant_.pass().arguments, Role::Scratch, &Argument::role) != 0) return;
    // An array of pixels is indexed by sizes that may be baked into derived values.
    if (std::ranges::any_of(variant_.pass().arguments,
                            [](const Argument& a) { return a.packed.has_value(); }))
        return;
    // Exactly one work-group, so that even a kernel without a bounds check stays inside.
    bindings.size =
        bindings.input_size = {group->width * variant_.item.width, group->height * variant_.item.height};
    for (const Argument& argument : variant_.pass().arguments) {
        if (!argument.is_image()) continue;
        const Layout layout{bindings.size, variant_.image_depths.at(argument.name),
                            variant_.form_of(argument)};
        bindings.images[argument.name] = make_surface(context_, layout);
    }
    const cl::CommandQueue queue(context_.handle, context_.device.handle);
    launch(queue, bindings).wait();
}

void Kernel::set_arguments(const Bindings& bindings, const Slice& slice) {
    cl_uint index = 0;
    for (const Argument& argument : variant_.pass().arguments) {
        const auto set = [&](double number) { set_number(handle_, index, argument.type, {number}); };
        switch (argument.role) {
            case Role::Input:
            case Role::Output:
                handle_.setArg(index, bindings.images.at(argument.name).memory);
                if (variant_.form_of(argument) == Form::Cpu) {
                    const Size size = bindings.images.at(argument.name).layout.size;
                    handle_.setArg(++index, cl_int2{{size.width, size.height}});
                }
                break;
            case Role::Attached:
            case Role::Scratch:
            case Role::Buffer: handle_.setArg(index, bindings.buffers.at(argument.name)); break;
            case Role::Sampler: handle_.setArg(index, sampler_); break;
            case Role::Width: set(bindings.input_size.width); break;
            case Role::Height: set(bindings.input_size.height); break;
            case Role::Size:
                set_number(handle_, index, argument.type,
                           Value(bindings.input_size.width, bindings.input_size.height));
                break;
            case Role::Local:
                handle_.setArg(index, cl::Local(buffer_bytes(argument, bindings.variables)));
                break;
            case Role::Parameter:
                set_number(handle_, index, argument.type, bindings.parameters[argument.parameter.value()]);
                break;
            case Role::Derived: set(bindings.variables.at(argument.name)); break;
            case Role::Table: handle_.setArg(index, table(argument, bindings.variables)); break;
        }
        ++index;
    }
    if (variant_.sliced) handle_.setArg(index, sizeof slice, &slice);
}

const cl::Buffer& Kernel::table(const Argument& argument, const Formula::Variables& variables) {
    Table& cached = tables_[argument.name];
    if (cached.variables == variables) return cached.buffer;
    cached = {variables, make_table(context_, table_entries(argument, variables),
                                    argument.type.scalar != Scalar::Float)};
    return cached.buffer;
}

}  // namespace klens
