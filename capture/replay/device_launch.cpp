#include "replay/device_launch.hpp"

#include <fmt/format.h>

#include "executor/kernel.hpp"
#include "format/summary.hpp"
#include "replay/pixel_layout.hpp"

namespace klens::capture {
namespace {

constexpr std::size_t margin_bytes = 1U << 18U;
constexpr char margin_byte = '\xA5';

void succeed(cl_int status, const char* call) {
    if (status != CL_SUCCESS) throw cl::Error(status, call);
}

/// The arguments that are memory, in groups that overlap.
std::vector<std::vector<std::size_t>> sharing_groups(const RecordedLaunch& launch) {
    std::vector<std::size_t> sorted;
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
        if (launch.memory(i) != nullptr) sorted.push_back(i);
    }
    std::ranges::sort(sorted, {}, [&](std::size_t i) {
        return std::pair(launch.memory(i)->box.allocation, launch.memory(i)->box.offset);
    });
    std::vector<std::vector<std::size_t>> groups;
    for (const std::size_t i : sorted) {
        const auto overlaps = [&](std::size_t other) {
            return launch.memory(i)->box.overlaps(launch.memory(other)->box);
        };
        if (groups.empty() || std::ranges::none_of(groups.back(), overlaps)) groups.emplace_back();
        groups.back().push_back(i);
    }
    return groups;
}

}  // namespace

DeviceLaunch::DeviceLaunch(Context context, const RecordedLaunch& launch, KernelName name, cl::Kernel kernel,
                           Contents inputs, bool guarded)
    : context_(std::move(context)),
      launch_(launch),
      name_(std::move(name)),
      kernel_(std::move(kernel)),
      inputs_(std::move(inputs)),
      memory_(launch.arguments.size()),
      samplers_(launch.arguments.size()) {
    check_arguments();
    for (const std::vector<std::size_t>& group : sharing_groups(launch)) allocate(group, guarded);
    for (std::size_t i = 0; i < samplers_.size(); ++i) {
        if (const auto* mode = std::get_if<argument::Sampler>(&launch.arguments[i]))
            samplers_[i] = cl::Sampler(context_.handle, static_cast<cl_bool>(mode->normalized),
                                       mode->addressing, mode->filter);
    }
}

/// A driver takes the bytes that it is given for a pointer as the address of one of its objects.
void DeviceLaunch::check_arguments() const {
    if (const cl_uint count = kernel_.getInfo<CL_KERNEL_NUM_ARGS>(); count != launch_.arguments.size())
        throw Error(
            fmt::format("it has {} arguments, and the program gave it {}", count, launch_.arguments.size()));
    for (cl_uint i = 0; i < launch_.arguments.size(); ++i) {
        cl_kernel_arg_address_qualifier space = CL_KERNEL_ARG_ADDRESS_PRIVATE;
        std::array<char, 256> type{};
        if (clGetKernelArgInfo(kernel_(), i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                               nullptr) != CL_SUCCESS)
            return;
        clGetKernelArgInfo(kernel_(), i, CL_KERNEL_ARG_TYPE_NAME, type.size() - 1, type.data(), nullptr);
        const std::string_view type_name = type.data();
        const bool is_pointer = space != CL_KERNEL_ARG_ADDRESS_PRIVATE || type_name.starts_with("image");
        const argument::Memory* memory = launch_.memory(i);
        if (is_pointer && memory == nullptr && inputs_[i].find_first_not_of('\0') != std::string::npos)
            throw Error(
                fmt::format("argument {} is a {}, and the capture has no memory for it: the program "
                            "passed a number there, or memory that it made through an extension",
                            i + 1, type_name));
        if ((memory != nullptr && !is_pointer) ||
            (type_name == "sampler_t" && !std::holds_alternative<argument::Sampler>(launch_.arguments[i])))
            throw Error(
                fmt::format("argument {} is a {}, and the program gave it something else", i + 1, type_name));
    }
}

void DeviceLaunch::allocate(const std::vector<std::size_t>& sharing, bool guarded) {
    const argument::Memory& first = *launch_.memory(sharing[0]);
    const bool is_one = std::ranges::all_of(sharing, [&](std::size_t i) {
        return launch_.memory(i)->box == first.box && launch_.memory(i)->image == first.image;
    });
    if (is_one && (first.image ? first.image->kind != CL_MEM_OBJECT_IMAGE1D_BUFFER : !guarded)) {
        const cl::Memory own = first.image
                                   ? make_image(first, nullptr)
                                   : cl::Buffer(context_.handle, CL_MEM_READ_WRITE, first.box.bytes());
        for (const std::size_t i : sharing) memory_[i] = own;
        return;
    }
    // An image's buffer must hold all of its last row's pitch.
    const auto extent = [](const Box& box) {
        return std::max(box.end() - box.offset, box.row_pitch * box.rows);
    };
    std::size_t bytes = 0;
    for (const std::size_t i : sharing)
        bytes = std::max(bytes,
                         launch_.memory(i)->box.offset - first.box.offset + extent(launch_.memory(i)->box));
    const std::size_t margin = guarded ? margin_bytes : 0;
    cl::Buffer whole(context_.handle, CL_MEM_READ_WRITE, bytes + 2 * margin);
    parents_.emplace_back(whole);
    if (guarded) {
        context_.queue.enqueueFillBuffer(whole, margin_byte, 0, bytes + 2 * margin);
        guarded_.push_back({sharing[0], whole, bytes});
    }
    for (const std::size_t i : sharing) {
        const argument::Memory& memory = *launch_.memory(i);
        const cl_buffer_region region{margin + memory.box.offset - first.box.offset, extent(memory.box)};
        const cl::Buffer part =
            region.size == bytes + 2 * margin
                ? whole
                : whole.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region);
        parents_.emplace_back(part);
        memory_[i] = memory.image ? make_image(memory, part()) : parents_.back();
    }
}

cl::Memory DeviceLaunch::make_image(const argument::Memory& memory, cl_mem parent) const {
    const ImageFormat& image = memory.image.value();
    const Box& box = memory.box;
    const cl_image_format format{image.order, image.channel_type};
    cl_image_desc shape{};
    shape.image_type = image.kind;
    shape.image_width = image.width;
    shape.image_height = box.rows;
    shape.image_depth = box.layers;
    shape.image_array_size = image.kind == CL_MEM_OBJECT_IMAGE1D_ARRAY ? box.rows : box.layers;
    shape.image_row_pitch = parent != nullptr && image.kind == CL_MEM_OBJECT_IMAGE2D ? box.row_pitch : 0;
    shape.buffer = parent;
    if (image.kind < CL_MEM_OBJECT_IMAGE2D || image.kind > CL_MEM_OBJECT_IMAGE1D_BUFFER ||
        !context_.device.has_images)
        throw Error("the device has no such image as it takes");
    // Some formats can only be read, and some only written.
    cl_int status = CL_SUCCESS;
    for (const cl_mem_flags flags : {CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY}) {
        cl_mem made = clCreateImage(context_.handle(), flags, &format, &shape, nullptr, &status);
        if (made == nullptr) continue;
        cl::Memory owned(made, false);
        std::size_t pixel = 0;
        clGetImageInfo(made, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, nullptr);
        if (pixel * image.width != box.row_bytes)
            throw Error("an image's format does not fit its recorded size");
        return owned;
    }
    const std::optional<PixelLayout> layout = image_layout(memory);
    throw Error(fmt::format("the device cannot make its image{}: {}", layout ? " of " + layout->text() : "",
                            status_name(status)));
}

/// To the device if there is a `from`.
void DeviceLaunch::transfer(std::size_t argument, const char* from, char* to) const {
    const argument::Memory& memory = *launch_.memory(argument);
    cl_command_queue queue = context_.queue();
    cl_mem handle = memory_[argument]();
    const std::array<std::size_t, 3> corner{};
    const std::array<std::size_t, 3> region{memory.image ? memory.image->width : 0, memory.box.rows,
                                            memory.box.layers};
    if (from != nullptr) {
        succeed(memory.image ? clEnqueueWriteImage(queue, handle, CL_TRUE, corner.data(), region.data(), 0, 0,
                                                   from, 0, nullptr, nullptr)
                             : clEnqueueWriteBuffer(queue, handle, CL_TRUE, 0, memory.box.bytes(), from, 0,
                                                    nullptr, nullptr),
                "writing its memory");
    } else {
        succeed(memory.image ? clEnqueueReadImage(queue, handle, CL_TRUE, corner.data(), region.data(), 0, 0,
                                                  to, 0, nullptr, nullptr)
                             : clEnqueueReadBuffer(queue, handle, CL_TRUE, 0, memory.box.bytes(), to, 0,
                                                   nullptr, nullptr),
                "reading its memory");
    }
}

std::vector<debug::Parameter> DeviceLaunch::parameters() const {
    std::vector<debug::Parameter> list(memory_.size());
    for (std::size_t i = 0; i < list.size(); ++i) {
        list[i].memory = memory_[i];
        list[i].sampler = samplers_[i];
        if (std::holds_alternative<argument::Value>(launch_.arguments[i])) list[i].value = inputs_[i];
        if (const auto* local = std::get_if<argument::Local>(&launch_.arguments[i]))
            list[i].local_bytes = local->bytes;
    }
    return list;
}

void DeviceLaunch::restore(const std::optional<std::vector<std::size_t>>& arguments) const {
    for (std::size_t i = 0; i < memory_.size(); ++i) {
        if (launch_.memory(i) != nullptr && (!arguments || std::ranges::count(*arguments, i) != 0))
            transfer(i, inputs_[i].data(), nullptr);
    }
}

void DeviceLaunch::set_arguments() {
    cl_uint index = 0;
    for (const debug::Parameter& parameter : parameters()) {
        if (const cl_int status = parameter.set(kernel_, index++); status != CL_SUCCESS)
            throw Error(fmt::format("argument {} does not take what the program gave it: {}", index,
                                    status_name(status)));
    }
}

Milliseconds DeviceLaunch::run(const std::optional<Sizes>& local) {
    restore();
    set_arguments();
    const auto data = [](const Sizes& sizes) { return sizes.empty() ? nullptr : sizes.data(); };
    const Sizes& group = local ? *local : launch_.local;
    Enqueued enqueued;
    {
        ActivityReporter reporter(context_.options.activity);
        reporter.report(Phase::Starting, name_);
        const cl_int status =
            clEnqueueNDRangeKernel(context_.queue(), kernel_(), launch_.global.size(), data(launch_.offset),
                                   data(launch_.global), data(group), 0, nullptr, &enqueued.event());
        if (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE)
            throw Error(
                fmt::format("the device refuses its work-groups of {}; it allows this kernel {} work-items",
                            sizes_text(group),
                            kernel_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(context_.device.handle)));
        succeed(status, "clEnqueueNDRangeKernel");
    }
    wait_for_launch(context_, enqueued, name_);
    PassTiming timing;
    read_times(timing, {&enqueued, 1});
    return timing.duration();
}

Contents DeviceLaunch::outputs() const {
    Contents contents(memory_.size());
    for (std::size_t i = 0; i < contents.size(); ++i) {
        if (launch_.memory(i) == nullptr) continue;
        contents[i].resize(inputs_[i].size());
        transfer(i, nullptr, contents[i].data());
    }
    return contents;
}

std::vector<DeviceLaunch::Overrun> DeviceLaunch::overruns() const {
    std::vector<Overrun> found;
    std::string margin(margin_bytes, '\0');
    for (const auto& [argument, whole, bytes] : guarded_) {
        for (const std::size_t start : {std::size_t{0}, margin_bytes + bytes}) {
            context_.queue.enqueueReadBuffer(whole, CL_TRUE, start, margin_bytes, margin.data());
            if (const std::size_t at = margin.find_first_not_of(margin_byte); at != std::string::npos)
                found.push_back({argument, static_cast<std::int64_t>(start + at) -
                                               static_cast<std::int64_t>(margin_bytes)});
        }
    }
    return found;
}

}  // namespace klens::capture
