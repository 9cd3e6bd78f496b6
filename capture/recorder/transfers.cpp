// Commands that move memory. Their data is not recorded, since each launch has its own.
#include "recorder/recorder.hpp"

namespace klens::capture::recorder {
namespace {

using Kind = Transfer::Kind;
using Triple = const std::size_t*;

std::optional<MemoryObject> object_of(cl_mem handle) {
    const Locked recorder;
    const auto found = recorder->handles.find(handle);
    if (found == recorder->handles.end() || !std::holds_alternative<MemoryObject>(found->second))
        return std::nullopt;
    return std::get<MemoryObject>(found->second);
}

std::optional<Box> range_of(cl_mem buffer, std::size_t offset, std::size_t bytes) {
    const std::optional<MemoryObject> object = object_of(buffer);
    if (!object) return std::nullopt;
    return Box{object->box.allocation, object->box.offset + offset, bytes};
}

std::optional<Box> rectangle_of(cl_mem buffer, Triple origin, Triple region, std::size_t row_pitch,
                                std::size_t layer_pitch) {
    if (row_pitch == 0) row_pitch = region[0];
    if (layer_pitch == 0) layer_pitch = row_pitch * region[1];
    const std::optional<Box> row =
        range_of(buffer, origin[0] + origin[1] * row_pitch + origin[2] * layer_pitch, region[0]);
    if (!row) return std::nullopt;
    return Box{row->allocation, row->offset, region[0], region[1], region[2], row_pitch, layer_pitch};
}

std::optional<Box> region_of(cl_mem image, Triple origin, Triple region) {
    const std::optional<MemoryObject> object = object_of(image);
    if (!object || !object->image) return std::nullopt;
    const std::size_t pixel = object->box.row_bytes / object->image->width;
    return rectangle_of(image, std::array{origin[0] * pixel, origin[1], origin[2]}.data(),
                        std::array{region[0] * pixel, region[1], region[2]}.data(), object->box.row_pitch,
                        object->box.layer_pitch);
}

struct Moved {
    Kind kind = Kind::Write;
    std::optional<Box> box;
    std::optional<Box> from;
};

void note_transfer(cl_command_queue queue, const Moved& moved, cl_event event, std::uint64_t enqueued) {
    const Locked recorder;
    if (!moved.box || moved.box->bytes() == 0) {
        driver().clReleaseEvent(event);
        return;
    }
    Transfer transfer{recorder->new_id(), recorder->queue_id(queue), moved.kind, *moved.box, moved.from};
    Id id = transfer.id;
    if (recorder->mode() == message::Mode::Times)
        id =
            recorder->described_transfers
                .try_emplace({transfer.queue, static_cast<std::uint64_t>(moved.kind), moved.box->bytes()}, id)
                .first->second;
    if (id == transfer.id)
        recorder->deferred.push_back({queue, {}, [transfer] { Recorder::get().send(transfer); }});
    recorder->time(id, queue, event, enqueued);
}

/// As follow(), for a command whose event is its last argument or, before a status, its last but one.
/// `Describe` gets the arguments after the queue.
template <auto Member, auto Describe>
void follow_transfer(cl_icd_dispatch& table) {
    table.*Member = [](cl_command_queue queue, auto... arguments) {
        if (Recorder::get().mode() == message::Mode::Off) return (driver().*Member)(queue, arguments...);
        std::tuple changed(queue, arguments...);
        cl_event own = nullptr;
        cl_event* const wanted = std::exchange(std::get<cl_event*>(changed), &own);
        const std::uint64_t enqueued = steady_nanoseconds();
        const auto result = std::apply(driver().*Member, changed);
        if (own == nullptr) return result;
        if (wanted != nullptr) driver().clRetainEvent(*wanted = own);
        note_transfer(queue, Describe(arguments...), own, enqueued);
        Recorder::get().collect_through(own);
        return result;
    };
}

Kind map_kind(cl_map_flags flags) {
    return (flags & CL_MAP_WRITE_INVALIDATE_REGION) != 0 ? Kind::MapToOverwrite : Kind::Map;
}

template <Kind Which>
constexpr auto buffer_range = [](cl_mem buffer, cl_bool, std::size_t offset, std::size_t bytes, auto...) {
    return Moved{Which, range_of(buffer, offset, bytes)};
};

template <Kind Which>
constexpr auto buffer_rectangle = [](cl_mem buffer, cl_bool, Triple origin, Triple, Triple region,
                                     std::size_t row_pitch, std::size_t layer_pitch, auto...) {
    return Moved{Which, rectangle_of(buffer, origin, region, row_pitch, layer_pitch)};
};

template <Kind Which>
constexpr auto image_region = [](cl_mem image, auto, Triple origin, Triple region, auto...) {
    return Moved{Which, region_of(image, origin, region)};
};

}  // namespace

void watch_transfers(cl_icd_dispatch& table) {
    using Table = cl_icd_dispatch;
    using std::size_t;
    follow_transfer<&Table::clEnqueueReadBuffer, buffer_range<Kind::Read>>(table);
    follow_transfer<&Table::clEnqueueWriteBuffer, buffer_range<Kind::Write>>(table);
    follow_transfer<&Table::clEnqueueReadBufferRect, buffer_rectangle<Kind::Read>>(table);
    follow_transfer<&Table::clEnqueueWriteBufferRect, buffer_rectangle<Kind::Write>>(table);
    follow_transfer<&Table::clEnqueueReadImage, image_region<Kind::Read>>(table);
    follow_transfer<&Table::clEnqueueWriteImage, image_region<Kind::Write>>(table);
    follow_transfer<&Table::clEnqueueFillImage, image_region<Kind::Fill>>(table);
    follow_transfer<&Table::clEnqueueFillBuffer,
                    [](cl_mem buffer, auto, auto, size_t offset, size_t bytes, auto...) {
                        return Moved{Kind::Fill, range_of(buffer, offset, bytes)};
                    }>(table);
    follow_transfer<&Table::clEnqueueMapBuffer,
                    [](cl_mem buffer, cl_bool, cl_map_flags flags, size_t offset, size_t bytes, auto...) {
                        return Moved{map_kind(flags), range_of(buffer, offset, bytes)};
                    }>(table);
    follow_transfer<&Table::clEnqueueMapImage,
                    [](cl_mem image, cl_bool, cl_map_flags flags, Triple origin, Triple region, auto...) {
                        return Moved{map_kind(flags), region_of(image, origin, region)};
                    }>(table);
    follow_transfer<&Table::clEnqueueCopyBuffer, [](cl_mem from, cl_mem to, size_t from_offset,
                                                    size_t to_offset, size_t bytes, auto...) {
        return Moved{Kind::Copy, range_of(to, to_offset, bytes), range_of(from, from_offset, bytes)};
    }>(table);
    follow_transfer<&Table::clEnqueueCopyBufferRect,
                    [](cl_mem from, cl_mem to, Triple from_origin, Triple to_origin, Triple region,
                       size_t from_rows, size_t from_layers, size_t to_rows, size_t to_layers, auto...) {
                        return Moved{Kind::Copy, rectangle_of(to, to_origin, region, to_rows, to_layers),
                                     rectangle_of(from, from_origin, region, from_rows, from_layers)};
                    }>(table);
    follow_transfer<&Table::clEnqueueCopyImage, [](cl_mem from, cl_mem to, Triple from_origin,
                                                   Triple to_origin, Triple region, auto...) {
        return Moved{Kind::Copy, region_of(to, to_origin, region), region_of(from, from_origin, region)};
    }>(table);
    follow_transfer<&Table::clEnqueueCopyImageToBuffer,
                    [](cl_mem from, cl_mem to, Triple origin, Triple region, size_t offset, auto...) {
                        const std::optional<Box> part = region_of(from, origin, region);
                        return Moved{Kind::Copy, part ? range_of(to, offset, part->bytes()) : part, part};
                    }>(table);
    follow_transfer<&Table::clEnqueueCopyBufferToImage,
                    [](cl_mem from, cl_mem to, size_t offset, Triple origin, Triple region, auto...) {
                        const std::optional<Box> part = region_of(to, origin, region);
                        return Moved{Kind::Copy, part, part ? range_of(from, offset, part->bytes()) : part};
                    }>(table);
}

}  // namespace klens::capture::recorder
