#include "debugger/plan_subject.hpp"

#include "image/pixels.hpp"
#include "support/text.hpp"

namespace klens::debug {
namespace {

void copy_memory(const Context& context, const cl::Memory& from, const cl::Memory& to) {
    if (is_image(from)) {
        context.queue.enqueueCopyImage(cl::Image2D(from(), true), cl::Image2D(to(), true), Extent{}, Extent{},
                                       region_of(from));
    } else {
        context.queue.enqueueCopyBuffer(cl::Buffer(from(), true), cl::Buffer(to(), true), 0, 0,
                                        std::min(from.getInfo<CL_MEM_SIZE>(), to.getInfo<CL_MEM_SIZE>()));
    }
}

/// A buffer has its planned size, and none of the spare room that the executor adds.
cl::Memory copy_of(const Context& context, const Resource& resource, const cl::Memory& memory) {
    cl::Memory copy = is_image(memory) ? make_memory(context, resource.shape)
                                       : cl::Buffer(context.handle, CL_MEM_READ_WRITE,
                                                    std::max<std::size_t>(resource.bytes(), 1));
    copy_memory(context, memory, copy);
    return copy;
}

Geometry geometry_of(const Layout& layout) {
    const Packing& packing = layout.packing;
    const std::size_t pixel = layout.stored_pixel_bytes();
    if (layout.form == Form::Packed)
        return {layout.size,
                packing.element,
                packing.offset,
                packing.pitch,
                packing.pixel_step(),
                packing.planar ? packing.order.size() : 1,
                packing.pitch * layout.size.height};
    const NumberType element{layout.depth == Depth::F32 ? Scalar::Float : Scalar::Uint, 1,
                             channel_bits(layout.depth) / 8};
    if (layout.form != Form::Cpu) return {layout.size, element, 0, layout.row_bytes(), pixel};
    const std::size_t planes = layout.is_interleaved() ? 1 : layout.channel_count();
    return {layout.size,    element, cpu_lanes * pixel / planes, layout.row_bytes(),
            pixel / planes, planes,  layout.row_bytes() / planes};
}

bool is_changed(const Argument& argument) {
    return argument.is_picture() ? argument.is_output() : argument.type.may_write;
}

/// Calls `visit` with each memory that the launch may change, and the index of its Parameter.
template <typename Visit>
void for_each_result(const BoundLaunch& bound, const Visit& visit) {
    std::size_t index = 0;
    for (std::size_t i = 0; i < bound.launch.arguments.size(); ++i, ++index) {
        const auto* memory = std::get_if<binding::Memory>(&bound.launch.arguments[i]);
        if (memory == nullptr) continue;
        if (is_changed(bound.launch.pass().arguments[i])) visit(*bound.memory[memory->resource], index);
        const auto* picture = std::get_if<Layout>(&bound.resources[memory->resource].shape);
        if (picture != nullptr && picture->is_followed_by_size()) ++index;
    }
}

class SubjectMaker {
public:
    SubjectMaker(const Context& context, const BoundLaunch& bound, Subject& subject)
        : context_(context), bound_(bound), subject_(subject) {}

    void add(const Argument& argument, const Binding& given) {
        Parameter& parameter = subject_.parameters.emplace_back();
        if (const auto* memory = std::get_if<binding::Memory>(&given))
            return add_memory(argument, memory->resource);
        if (const auto* numbers = std::get_if<binding::Numbers>(&given))
            parameter.value = encode_records(numbers->record, numbers->values);
        if (const auto* local = std::get_if<binding::Local>(&given)) parameter.local_bytes = local->bytes;
        if (const auto* sampler = std::get_if<binding::Sampler>(&given))
            parameter.sampler = make_sampler(context_, sampler->mode);
        if (std::holds_alternative<binding::Null>(given)) parameter.value.resize(sizeof(cl_mem));
    }

    void finish() {
        if (saved_.empty()) return;
        subject_.restore = [context = context_, saved = saved_] {
            for (const auto& [before, working] : saved) copy_memory(context, before, working);
        };
    }

private:
    void add_memory(const Argument& argument, ResourceId id) {
        const Resource& resource = bound_.resources[id];
        cl::Memory& copy = copies_[id];
        if (copy() == nullptr) copy = copy_of(context_, resource, *bound_.memory[id]);
        if (is_changed(argument) && argument.type.may_read && !argument.type.adapts)
            saved_.emplace_back(copy_of(context_, resource, copy), copy);
        subject_.parameters.back().memory = copy;
        const auto* layout = std::get_if<Layout>(&resource.shape);
        if (layout == nullptr) return;
        if (layout->packing.image == ImageKind::Plane)
            subject_.parameters.back().picture = geometry_of(*layout);
        if (&argument == bound_.launch.pass().result() && subject_.parameters.back().picture)
            subject_.target = subject_.parameters.size() - 1;
        if (layout->is_followed_by_size())
            subject_.parameters.push_back(
                {encode_records(Record({Scalar::Int, 2}),
                                std::array<double, 2>{1.0 * layout->size.width, 1.0 * layout->size.height})});
    }

    const Context& context_;
    const BoundLaunch& bound_;
    Subject& subject_;
    std::map<ResourceId, cl::Memory> copies_;
    std::vector<std::pair<cl::Memory, cl::Memory>> saved_;
};

}  // namespace

Subject subject_from(const Context& context, const BoundLaunch& bound, const Kernel& kernel) {
    const Launch& launch = bound.launch;
    const Variant& variant = launch.program.variant;
    Subject subject{.name = name_of(launch.program),
                    .pass = launch.name,
                    .source = variant.source(),
                    .file = kernel_file_of(*variant.filter, launch.pass())};
    const std::string options = build_options_for(context, variant);
    for (const std::string_view option : words_of(options, " ")) subject.options.emplace_back(option);

    SubjectMaker maker(context, bound, subject);
    for (std::size_t i = 0; i < launch.arguments.size(); ++i)
        maker.add(launch.pass().arguments[i], launch.arguments[i]);
    maker.finish();

    const std::optional<Size> group = kernel.local_size(launch);
    const Size items = round_up(launch.items, group.value_or(Size{1, 1}));
    const auto [layers, group_layers] = launch.layers.value_or(std::pair(1, 1));
    subject.axes = launch.layers ? 3 : 2;
    subject.items = {std::size_t(items.width), std::size_t(items.height), std::size_t(layers)};
    if (group)
        subject.group = {std::size_t(group->width), std::size_t(group->height), std::size_t(group_layers)};
    if (launch.pass().adapts())
        subject.block =
            Size{variant.item.width * (variant.form == Form::Cpu ? cpu_lanes : 1), variant.item.height};
    return subject;
}

void keep_plain_results(const Context& context, const BoundLaunch& bound, Subject& subject) {
    for_each_result(bound, [&](const cl::Memory& memory, std::size_t index) {
        Parameter& parameter = subject.parameters[index];
        parameter.result = contents_of(context, memory);
        if (!is_image(memory)) parameter.result.resize(parameter.memory.getInfo<CL_MEM_SIZE>());
    });
}

void adopt_results(const Context& context, const BoundLaunch& bound, const Subject& subject) {
    for_each_result(bound, [&](const cl::Memory& memory, std::size_t index) {
        copy_memory(context, subject.parameters[index].memory, memory);
    });
}

}  // namespace klens::debug
