#include "replay/arguments.hpp"

#include <fmt/format.h>

#include "device/opencl.hpp"
#include "format/sources.hpp"
#include "syntax/reader.hpp"

namespace klens::capture {
namespace {

Record words_or_bytes(std::size_t size) {
    const NumberType type{size % 4 == 0 ? Scalar::Int : Scalar::Uint, 1, size % 4 == 0 ? 4 : 1};
    if (size == static_cast<std::size_t>(type.bytes)) return Record(type);
    Record record;
    record.bytes = size;
    for (std::size_t at = 0; at < std::min<std::size_t>(size, 1024); at += type.bytes)
        record.members.push_back({fmt::format("[{}]", at / type.bytes), type, at});
    return record;
}

std::string first_piece(const Recording& recording, const Content& content) {
    try {
        return recording.read({std::min<std::uint64_t>(content.bytes, piece_bytes), {content.pieces.at(0)}});
    } catch (const Error&) {
        return "";  // Whoever needs all of it hears of the damage.
    }
}

ArgumentInfo info_for(const RecordedLaunch& launch, std::size_t index, const ArgumentOutline* outline) {
    ArgumentInfo info{fmt::format("argument_{}", index + 1)};
    if (outline != nullptr) {
        const Usage& usage = outline->usage;
        info = {outline->name.empty() ? info.name : outline->name, outline->type.text, outline->type.record,
                outline->type.may_read && (usage.read || !usage.written),
                outline->type.may_write && usage.written};
    }
    if (outline == nullptr || outline->type.may_write)
        info.is_written = info.is_written || launch.changed(index);
    const auto* value = std::get_if<argument::Value>(&launch.arguments[index]);
    if (value != nullptr && outline != nullptr && outline->type.kind != ArgumentType::Kind::Value) {
        info.record = {};  // A null pointer.
    } else if (value != nullptr &&
               (info.record.members.empty() || info.record.bytes != value->bytes.size())) {
        info.record = words_or_bytes(value->bytes.size());
    } else if (value == nullptr && (info.record.members.empty() || info.record.bytes == 0)) {
        info.record = Record({Scalar::Uint, 1, 1});
    }
    return info;
}

}  // namespace

bool ArgumentInfo::is_setting(const Argument& argument) const {
    if (record.members.empty() || record.members.size() > 256) return false;
    const auto* memory = std::get_if<argument::Memory>(&argument);
    return std::holds_alternative<argument::Value>(argument) ||
           (memory != nullptr && !memory->image && !is_written && memory->box.bytes() == record.bytes);
}

std::string sampler_text(const argument::Sampler& sampler) {
    constexpr std::array modes{"none", "edge", "border", "repeat", "mirror"};
    return fmt::format("{}, {}, {}", sampler.filter == CL_FILTER_LINEAR ? "linear" : "nearest",
                       sampler.normalized ? "normalized" : "pixels",
                       modes.at((sampler.addressing - CL_ADDRESS_NONE) % modes.size()));
}

HostSetup setup_from(const std::string& build_options) {
    HostSetup setup;
    try {
        setup.add_build_options(build_options, {});
    } catch (const UsageError&) {
        return setup;  // Only the driver need understand all of them.
    }
    return setup;
}

Outline outline_of(const std::string& source, const std::string& build_options, const std::string& kernel) {
    const HostSetup setup = setup_from(build_options);
    return outline_source({source, setup.definitions(), setup.standard(), {kernel}});
}

const Signatures::Signature& Signatures::signature_of(const RecordedLaunch& launch) {
    const auto [entry, is_new] = known_.try_emplace({launch.build, launch.kernel});
    Signature& signature = entry->second;
    if (!is_new || launch.arguments.empty() || recording_.build_of(launch).units.empty()) return signature;
    try {
        const ProgramSources sources = sources_of(recording_, recording_.build_of(launch));
        const auto& [text, options] = sources.units[defining_unit(sources, launch.kernel)];
        signature.defines = setup_from(options).defines;
        for (KernelOutline& kernel : outline_of(text, options, launch.kernel).kernels) {
            if (kernel.name == launch.kernel) signature.arguments = std::move(kernel.arguments);
        }
    } catch (const Error&) {
        return signature;  // Its arguments go by their numbers.
    }
    return signature;
}

LaunchInfo Signatures::describe(const RecordedLaunch& launch) {
    const Signature& signature = signature_of(launch);
    const bool is_known = signature.arguments.size() == launch.arguments.size();
    LaunchInfo infos;
    for (std::size_t i = 0; i < launch.arguments.size(); ++i)
        infos.push_back(info_for(launch, i, is_known ? &signature.arguments[i] : nullptr));
    for (std::size_t i = 0; i < infos.size(); ++i) {
        const argument::Memory* memory = launch.memory(i);
        if (memory == nullptr) continue;
        infos[i].layout =
            memory->image ? image_layout(*memory) : propose_layout(launch, infos, i, signature.defines, [&] {
                return first_piece(recording_, launch.after.empty() ? memory->before : launch.after[i]);
            });
        if (memory->image && infos[i].layout) infos[i].record = Record(infos[i].layout->element);
    }
    return infos;
}

}  // namespace klens::capture
