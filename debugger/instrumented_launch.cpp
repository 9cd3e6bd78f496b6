#include "debugger/instrumented_launch.hpp"

#include <fmt/format.h>

#include "executor/kernel.hpp"
#include "support/text.hpp"

namespace klens::debug {
namespace {

using Purpose = Instrumentation::Purpose;

constexpr std::size_t log_bytes = 16U << 20U;
constexpr std::size_t short_log_bytes = 256U << 10U;
constexpr std::size_t table_offset = offsetof(Control, table);
constexpr std::size_t word_bytes = sizeof(std::uint32_t);

std::size_t volume_of(const Extent& extent) {
    return extent[0] * extent[1] * extent[2];
}

std::size_t largest_divisor(std::size_t number, std::size_t most) {
    while (number % most != 0) --most;
    return most;
}

/// As clang has the flags.
std::uint32_t mode_of(const cl::Sampler& sampler) {
    return sampler.getInfo<CL_SAMPLER_NORMALIZED_COORDS>() +
           2 * (sampler.getInfo<CL_SAMPLER_ADDRESSING_MODE>() - CL_ADDRESS_NONE) +
           (sampler.getInfo<CL_SAMPLER_FILTER_MODE>() == CL_FILTER_LINEAR ? 0x20 : 0x10);
}

}  // namespace

InstrumentedLaunch::InstrumentedLaunch(Context context, const Subject& subject,
                                       std::shared_ptr<InstrumentedProgram> program)
    : context_(std::move(context)),
      subject_(subject),
      program_(std::move(program)),
      first_items_(source().sites.size() + 1) {
    if (volume_of(subject.items) >= no_item)
        throw Error("the debugger takes launches of under 2^32 work-items");
    choose_group();
    describe_picture();
    describe_arguments();
    std::ranges::copy(subject.items, control_.items.begin());
    control_.forgives_alignment = static_cast<std::uint32_t>(context_.device.is_cpu());
    control_.log_bytes = program_->purpose <= Purpose::Faults ? log_bytes : short_log_bytes;
    control_.turn_limit =
        std::clamp<std::size_t>(256 * size().area() / volume_of(subject.items), 1U << 20U, 1U << 30U);

    std::size_t map_words = size().area() * (program_->purpose == Purpose::Watch ? 4 : 1);
    if (program_->purpose == Purpose::Faults || program_->purpose == Purpose::Barriers) {
        constexpr std::size_t most_words = 4U << 20U;
        most_groups_ = std::min(volume_of(groups_), most_words / std::max(control_.words_a_group, 1U));
        map_words = std::max<std::size_t>(most_groups_ * control_.words_a_group, 1);
    }
    control_buffer_ =
        make_buffer(context_, table_offset + word_bytes * (spans_.size() + first_items_.size()));
    log_buffer_ = make_buffer(context_, control_.log_bytes);
    map_ = make_buffer(context_, word_bytes * map_words);
    context_.queue.enqueueFillBuffer(map_, cl_uint{0}, 0, word_bytes * map_words);
}

/// Where the driver may choose, so may this.
void InstrumentedLaunch::choose_group() {
    const cl::Device& device = context_.device.handle;
    const auto required = program_->kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device);
    const std::size_t most =
        std::min<std::size_t>(program_->kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device), 64);
    group_[0] = largest_divisor(subject_.items[0], most);
    group_[1] = largest_divisor(subject_.items[1], most / group_[0]);
    group_ = subject_.group.value_or(required[0] != 0 ? required : group_);
    for (std::size_t axis = 0; axis < 3; ++axis)
        groups_.at(axis) = divide_up(subject_.items.at(axis), group_.at(axis));
}

void InstrumentedLaunch::describe_picture() {
    if (!subject_.target) {
        constexpr std::size_t longest_row = 4096;
        control_.by_item = 1;
        control_.width = subject_.axes == 1 ? std::min(subject_.items[0], longest_row) : subject_.items[0];
        control_.height = divide_up(volume_of(subject_.items), control_.width);
        return;
    }
    const Geometry& picture = subject_.parameters[*subject_.target].picture.value();
    control_.width = picture.size.width;
    control_.height = picture.size.height;
    control_.block = subject_.block.value_or(Size{});
    control_.offset = picture.offset;
    control_.pitch = picture.pitch;
    control_.step = picture.step;
    if (picture.planes > 1) control_.plane = picture.plane_bytes;
}

void InstrumentedLaunch::describe_arguments() {
    std::size_t local_bytes = source().local_bytes;
    for (const Parameter& parameter : subject_.parameters) {
        std::uint32_t number = ++control_.arguments;
        std::uint64_t bytes = parameter.local_bytes;
        if (parameter.sampler() != nullptr) bytes = mode_of(parameter.sampler);
        if (parameter.memory() != nullptr) bytes = parameter.memory.getInfo<CL_MEM_SIZE>();
        const bool is_target = subject_.target == number - 1;
        if (source().arrays.at(number - 1).is_global) number |= span_flag::global;
        number |= (parameter.local_bytes != 0 ? span_flag::local : 0) |
                  (parameter.picture ? span_flag::picture : 0) | (is_target ? span_flag::target : 0);
        spans_.insert(spans_.end(),
                      {static_cast<std::uint32_t>(bytes), static_cast<std::uint32_t>(bytes >> 32U), number,
                       static_cast<std::uint32_t>(local_bytes)});
        local_bytes += parameter.local_bytes;
    }
    if (program_->purpose == Purpose::Faults) control_.words_a_group = divide_up(local_bytes, 32);
    if (program_->purpose == Purpose::Barriers) control_.words_a_group = source().barriers.size();
}

void InstrumentedLaunch::begin(std::uint32_t traced) {
    if (subject_.restore) subject_.restore();
    cl::Kernel& kernel = program_->kernel;
    cl_uint index = 0;
    for (const Parameter& parameter : subject_.parameters) {
        if (const cl_int status = parameter.set(kernel, index++); status != CL_SUCCESS)
            throw cl::Error(status, "clSetKernelArg");
    }
    for (const cl::Buffer& buffer : {control_buffer_, log_buffer_, map_}) kernel.setArg(index++, buffer);
    control_.traced = traced;
    control_.logged = control_.log_is_full = control_.has_spun = 0;
    std::ranges::fill(first_items_, no_item);
    std::vector<std::uint32_t> table = spans_;
    table.insert(table.end(), first_items_.begin(), first_items_.end());
    context_.queue.enqueueWriteBuffer(control_buffer_, CL_TRUE, table_offset, word_bytes * table.size(),
                                      table.data());
}

void InstrumentedLaunch::run_groups(const Extent& first, const Extent& count) {
    Extent items{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        control_.first_item.at(axis) = first.at(axis) * group_.at(axis);
        items.at(axis) = std::min(count.at(axis) * group_.at(axis),
                                  subject_.items.at(axis) - control_.first_item.at(axis));
    }
    const cl::CommandQueue& queue = context_.queue;
    control_.scratch = {};
    queue.enqueueWriteBuffer(control_buffer_, CL_TRUE, 0, table_offset, &control_);
    if (control_.words_a_group != 0)
        queue.enqueueFillBuffer(map_, cl_uint{0}, 0, word_bytes * control_.words_a_group * volume_of(count));
    Enqueued enqueued{.may_compile = context_.device.is_cpu()};
    const cl_int status =
        clEnqueueNDRangeKernel(queue(), program_->kernel(), subject_.axes, subject_.offset.data(),
                               items.data(), group_.data(), 0, nullptr, &enqueued.event());
    if (status != CL_SUCCESS)
        throw Error(fmt::format("{} refuses the debugger's copy of {} in work-groups of {}: {}",
                                context_.device.name, subject_.name.text(),
                                place_text(std::span(group_).first(subject_.axes)), status_name(status)));
    wait_for_launch(context_, enqueued, subject_.name);
    queue.enqueueReadBuffer(control_buffer_, CL_TRUE, 0, table_offset, &control_);
    queue.enqueueReadBuffer(control_buffer_, CL_TRUE, table_offset + word_bytes * spans_.size(),
                            word_bytes * first_items_.size(), first_items_.data());
}

Extent InstrumentedLaunch::group_at(std::size_t number) const {
    return {number % groups_[0], number / groups_[0] % groups_[1], number / groups_[0] / groups_[1]};
}

double InstrumentedLaunch::run_all(const std::function<bool(std::size_t, std::size_t)>& goes_on) {
    constexpr Milliseconds quick{30};
    begin(no_item);
    std::size_t done = 0;
    for (std::size_t wanted = 1; done < volume_of(groups_);) {
        // The rest of a row of work-groups, or whole rows.
        const Extent first = group_at(done);
        const std::size_t rows = first[0] == 0 ? std::min(wanted / groups_[0], groups_[1] - first[1]) : 0;
        const Extent count =
            rows > 0 ? Extent{groups_[0], rows, 1} : Extent{std::min(wanted, groups_[0] - first[0]), 1, 1};
        const Milliseconds took = host_time([&] { run_groups(first, count); });
        if (took < quick || done == 0)
            wanted = std::min(4 * wanted, most_groups_ == SIZE_MAX ? volume_of(groups_) : most_groups_);
        const bool is_wanted = goes_on(done, volume_of(count));
        if (control_.has_spun != 0) break;
        done += volume_of(count);
        if (!is_wanted) break;
    }
    return static_cast<double>(done) / static_cast<double>(volume_of(groups_));
}

void InstrumentedLaunch::run_around(std::uint32_t item, bool traced) {
    begin(traced ? item : no_item);
    const Extent& items = subject_.items;
    run_groups({item % items[0] / group_[0], item / items[0] % items[1] / group_[1],
                item / items[0] / items[1] / group_[2]},
               {1, 1, 1});
}

bool InstrumentedLaunch::run_traced(std::uint32_t item, Pixel pixel) {
    control_.pixel = {pixel.x, pixel.y};
    control_.path = {};
    control_.log_bytes = short_log_bytes;
    run_around(item, true);
    control_.log_bytes = log_bytes;
    if (!log_is_full()) return false;
    control_.keeps_to_path = static_cast<std::uint32_t>(control_.path[0] != 0);
    run_around(item, true);
    return std::exchange(control_.keeps_to_path, 0) != 0;
}

std::vector<std::size_t> InstrumentedLaunch::place_of(std::uint32_t item) const {
    std::vector<std::size_t> place;
    for (std::size_t axis = 0; axis < subject_.axes; item /= subject_.items.at(axis++))
        place.push_back(item % subject_.items.at(axis) + subject_.offset.at(axis));
    return place;
}

std::vector<Event> InstrumentedLaunch::log() {
    constexpr std::size_t head_bytes = 8;
    log_.resize(std::min<std::size_t>(control_.logged, log_buffer_.getInfo<CL_MEM_SIZE>()));
    if (!log_.empty()) context_.queue.enqueueReadBuffer(log_buffer_, CL_TRUE, 0, log_.size(), log_.data());
    std::vector<Event> events;
    for (std::size_t at = 0; at + head_bytes <= log_.size();) {
        const auto [site, word] =
            Event{.bytes = std::string_view(log_).substr(at)}.details<std::uint32_t, 2>();
        const std::size_t bytes = word >> 8U;
        // klens.h's own functions may report under no line at all.
        if (site < source().sites.size())
            events.push_back({site, static_cast<Event::Kind>(word & 0xFFU),
                              std::string_view(log_).substr(at + head_bytes, bytes)});
        at += head_bytes + divide_up(bytes, 8) * 8;
    }
    return events;
}

std::set<std::pair<std::uint32_t, std::uint32_t>> InstrumentedLaunch::faulty_sites() const {
    std::set<std::pair<std::uint32_t, std::uint32_t>> found;
    for (std::size_t site = 0; site < source().sites.size(); ++site) {
        if (first_items_[site] != no_item) found.emplace(first_items_[site], site);
    }
    return found;
}

void InstrumentedLaunch::read_map(std::size_t first_word, std::span<std::byte> into) const {
    context_.queue.enqueueReadBuffer(map_, CL_TRUE, word_bytes * first_word, into.size(), into.data());
}

}  // namespace klens::debug
