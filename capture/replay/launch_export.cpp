// A captured launch as a launch file. Images become pictures, and buffers become tables, which keep every
// bit.
#include <fmt/format.h>

#include "device/opencl.hpp"
#include "filter/library.hpp"
#include "image/encode.hpp"
#include "image/npy.hpp"
#include "replay/extraction.hpp"
#include "support/text.hpp"

namespace klens::capture {
namespace {

class LaunchExport {
public:
    LaunchExport(const Recording& recording, std::size_t index, const Edits& edits,
                 const LaunchInfo& arguments, std::filesystem::path folder)
        : recording_(recording),
          index_(index),
          launch_(recording.launches.at(index)),
          edits_(edits),
          arguments_(arguments),
          folder_(std::move(folder)) {}

    ExportedLaunch write() {
        const ProgramSources sources = edits_.sources_for(recording_, launch_);
        if (!launch_.gap.empty()) throw Error(launch_.gap);
        if (sources.units.empty()) throw Error("the capture has only its binary");
        if (std::ranges::any_of(launch_.offset, [](std::uint64_t offset) { return offset != 0; }))
            throw Error("it has a global offset, which launch files lack");
        std::string text = fmt::format("klens-launch 1\ndescription Launch {} of {}\n", index_ + 1,
                                       recording_.queues.at(launch_.queue).program);
        HostSetup setup;
        std::size_t count = 0;
        for (const auto& [source, options] : sources.units) {
            const std::string name = launch_.kernel + (count++ == 0 ? "" : fmt::format("-{}", count)) + ".cl";
            write_unless_other(folder_ / name, editable_source(source));
            text += fmt::format("source {}\n", name);
            setup.add_build_options(options, folder_);
        }
        std::string declarations;
        for (std::size_t i = 0; i < arguments_.size(); ++i) declarations += declare(i);
        if (!load_kernels_.empty()) {
            write_unless_other(folder_ / "load_buffers.cl",
                               "// These fill the buffers that the kernel changes.\n" + load_kernels_);
            text += "source load_buffers.cl\n";
        }
        if (!setup.options.empty()) text += fmt::format("options {}\n", join(setup.options, " "));
        for (const Define& define : setup.defines) text += fmt::format("define {}\n", define.text());
        text += fmt::format(
            "{}\nlaunch {} @global({}){}{}\n{}", load_launches_, launch_.kernel,
            fmt::join(launch_.global, ", "),
            launch_.local.empty() ? "" : fmt::format(" @local({})", fmt::join(launch_.local, ", ")),
            result_attributes_, declarations);
        const std::filesystem::path file = folder_ / (launch_.kernel + ".launch");
        write_unless_other(file, text);
        load_filter(file.string());
        return {file, picture_.empty() ? "sample:chart" : picture_};
    }

private:
    [[nodiscard]] std::string contents(std::size_t i) const {
        const argument::Memory* memory = launch_.memory(i);
        std::string bytes = memory != nullptr ? recording_.read(memory->before)
                                              : std::get<argument::Value>(launch_.arguments[i]).bytes;
        edits_.apply_values(recording_, index_, i, bytes);
        return bytes;
    }

    std::string declare(std::size_t i) {
        const ArgumentInfo& info = arguments_[i];
        const Argument& any = launch_.arguments[i];
        if (info.is_setting(any) && (launch_.memory(i) == nullptr || !info.record.plain()))
            return declare_numbers(i);
        std::string declaration = "@null";
        if (const argument::Memory* memory = launch_.memory(i)) {
            declaration = memory->image ? declare_image(i) : declare_buffer(i);
        } else if (const auto* local = std::get_if<argument::Local>(&any);
                   local != nullptr && info.type.starts_with("local")) {
            declaration = fmt::format("[{}]", (local->bytes + info.record.bytes - 1) / info.record.bytes);
        } else if (const auto* sampler = std::get_if<argument::Sampler>(&any)) {
            declaration = fmt::format("@sampler({})", sampler_text(*sampler));
        } else if (std::holds_alternative<argument::Value>(any) && !info.record.members.empty()) {
            throw Error(fmt::format("'{}' has over 256 fields", info.name));
        }
        return fmt::format("    {}: {}\n", info.name, declaration);
    }

    [[nodiscard]] std::string declare_numbers(std::size_t i) const {
        const std::vector<double> numbers = decode_records(arguments_[i].record, contents(i));
        auto number = numbers.begin();
        std::string lines;
        for (const Member& member : arguments_[i].record.members) {
            std::vector<std::string> parts(member.type.components);
            for (std::string& part : parts) part = number_text(*number++, member.type);
            lines += fmt::format("    {}{}: {}\n", arguments_[i].name, member.path,
                                 parts.size() == 1 ? parts[0] : '(' + join(parts) + ')');
        }
        return lines;
    }

    /// Returns the file's name.
    std::string save_picture(std::size_t i, const PixelLayout& layout) {
        const Image picture = picture_of(contents(i), layout);
        std::string name = arguments_[i].name + (picture.depth() == Depth::F32 ? ".tif" : ".png");
        write_unless_other(folder_ / name, encode_image(picture, name));
        if (picture_.empty()) picture_ = (folder_ / name).string();
        return name;
    }

    /// Unless another output has made it the result already.
    std::string as_result(const PixelLayout& layout) {
        const std::string size =
            fmt::format(" @size({}, {}) @depth({})", layout.size.width, layout.size.height,
                        layout.element.scalar == Scalar::Uint ? std::min(8 * layout.element.bytes, 32) : 32);
        if (result_attributes_.empty()) {
            result_attributes_ = size;
            return "@result";
        }
        if (!result_attributes_.starts_with(size.substr(0, size.find(')') + 1)))
            throw Error("it writes images of different sizes, which one launch of a launch file cannot");
        return "@output";
    }

    std::string declare_image(std::size_t i) {
        const ArgumentInfo& info = arguments_[i];
        const ImageFormat& format = launch_.memory(i)->image.value();
        const bool is_signed_fraction =
            format.channel_type == CL_SNORM_INT8 || format.channel_type == CL_SNORM_INT16;
        if (!info.layout || is_signed_fraction || (info.is_read && info.is_written))
            throw Error(fmt::format("launch files have no image like '{}'", info.name));
        PixelLayout layout = *info.layout;
        const bool is_whole =
            format.channel_type >= CL_SIGNED_INT8 && format.channel_type <= CL_UNSIGNED_INT32;
        const bool is_scaled = layout.element.scalar == Scalar::Uint && layout.element.bytes <= 2;
        const std::string range =
            is_whole ? fmt::format(" @range({})", is_scaled ? (1 << 8 * layout.element.bytes) - 1 : 1) : "";
        if (format.kind != CL_MEM_OBJECT_IMAGE2D) {
            if (info.is_written) throw Error(fmt::format("launch files have no output like '{}'", info.name));
            return declare_image_table(i, !is_whole && is_scaled ? (1 << 8 * layout.element.bytes) - 1 : 1);
        }
        if (info.is_written) return as_result(layout) + (layout.order == "l" ? " @gray" : " @rgba") + range;
        if (format.order == CL_R || format.order == CL_A) layout.order = format.order == CL_R ? "r" : "a";
        const bool is_first = picture_.empty();
        const std::string file = save_picture(i, layout);
        return (is_first ? "@input" : fmt::format("@picture({})", file)) + " @rgba" + range;
    }

    std::string declare_image_table(std::size_t i, double white) {
        const PixelLayout& layout = arguments_[i].layout.value();
        const argument::Memory& memory = *launch_.memory(i);
        NumberArray array{{},
                          {memory.box.layers, memory.box.rows, memory.image->width, layout.order.size()},
                          decode_records(Record(layout.element), contents(i))};
        const cl_uint kind = memory.image->kind;
        if (kind != CL_MEM_OBJECT_IMAGE3D && kind != CL_MEM_OBJECT_IMAGE2D_ARRAY)
            array.shape.erase(array.shape.begin(),
                              array.shape.begin() + (kind == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : 2));
        for (double& number : array.numbers) number /= white;
        write_unless_other(folder_ / (arguments_[i].name + ".npy"), encode_npy(array));
        return fmt::format("@file({}.npy)", arguments_[i].name);
    }

    /// The first argument with the same memory, and whether the kernel writes to any of those.
    [[nodiscard]] std::pair<std::size_t, bool> sharing(std::size_t i) const {
        std::pair<std::size_t, bool> found{i, false};
        for (std::size_t k = 0; k < arguments_.size(); ++k) {
            if (launch_.memory(k) == nullptr || !launch_.memory(k)->box.overlaps(launch_.memory(i)->box))
                continue;
            if (launch_.memory(k)->box == launch_.memory(i)->box && !launch_.memory(k)->image) {
                found = {std::min(found.first, k), found.second || arguments_[k].is_written};
            } else if (arguments_[k].is_written || arguments_[i].is_written) {
                throw Error(fmt::format("'{}' and '{}' overlap", arguments_[i].name, arguments_[k].name));
            }
        }
        return found;
    }

    std::string declare_buffer(std::size_t i) {
        const auto [first, is_written] = sharing(i);
        const ArgumentInfo& info = arguments_[first];
        const std::uint64_t bytes = launch_.memory(i)->box.bytes();
        if (const std::optional<PixelLayout>& layout = info.layout;
            layout && is_written && !info.is_read && first == i && result_attributes_.empty() &&
            layout->size.height * layout->pitch == bytes)
            return fmt::format("{} @type({}) @{} @pitch({})", as_result(*layout), layout->element.name(),
                               layout->order == "l" ? "gray" : layout->order, layout->pitch);
        NumberType type = info.record.plain().value_or(NumberType{Scalar::Uint, 1, 1}).component();
        if (bytes / type.bytes > max_array_length || (type.bytes == 8 && type.scalar != Scalar::Float))
            type = {Scalar::Uint, 1, 4};
        if (bytes % type.bytes != 0) type = {Scalar::Uint, 1, 1};
        const std::size_t count = bytes / type.bytes;
        if (count > max_array_length) throw Error(fmt::format("'{}' is too large for a table", info.name));
        if (first == i) {
            write_unless_other(folder_ / (info.name + ".npy"),
                               encode_npy({type, {count}, decode_records(Record(type), contents(i))}));
            if (info.layout && info.is_read && picture_.empty() && !has_input_image())
                save_picture(i, *info.layout);
        }
        if (!is_written) return fmt::format("@file({}.npy) @type({})", info.name, type.name());
        if (first == i) {
            load_kernels_ += fmt::format(
                "\nkernel void load_{0}(global const {1}* recorded_{0}, global {1}* {0})\n"
                "{{\n    {0}[get_global_id(0)] = recorded_{0}[get_global_id(0)];\n}}\n",
                info.name, type.name());
            load_launches_ += fmt::format(
                "\nlaunch load_{0} @global({1})\n    recorded_{0}: @file({0}.npy)\n    {0}: [{1}] @output\n",
                info.name, count);
        }
        return fmt::format("@as({})", info.name);
    }

    [[nodiscard]] bool has_input_image() const {
        for (std::size_t i = 0; i < arguments_.size(); ++i) {
            if (launch_.memory(i) != nullptr && launch_.memory(i)->image && !arguments_[i].is_written)
                return true;
        }
        return false;
    }

    const Recording& recording_;
    std::size_t index_;
    const RecordedLaunch& launch_;
    const Edits& edits_;
    const LaunchInfo& arguments_;
    std::filesystem::path folder_;
    std::string picture_;
    std::string result_attributes_;
    std::string load_kernels_;
    std::string load_launches_;
};

}  // namespace

ExportedLaunch export_launch(const Recording& recording, std::size_t launch, const Edits& edits,
                             const LaunchInfo& arguments, const std::filesystem::path& folder) {
    try {
        return LaunchExport(recording, launch, edits, arguments, folder).write();
    } catch (const Error& error) {
        throw Error(
            fmt::format("cannot export launch {} of {}: {}", launch + 1, recording.name, error.what()));
    }
}

}  // namespace klens::capture
