#include "syntax/requests.hpp"

#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include <sstream>

#include "syntax/record_fields.hpp"

namespace klens {

KLENS_FIELDS(TextSpan, begin, end)
KLENS_FIELDS(Comment, text, place)
KLENS_FIELDS(ArgumentType, kind, text, record, comments, may_read, may_write, image, adapts)
KLENS_FIELDS(Usage, read, written, indexed, by_place, straight, swapped, scaled, first_channel, whole_pixels,
             as_integers)
KLENS_FIELDS(ArgumentOutline, name, place, text, type, comment, usage)
KLENS_FIELDS(KernelOutline, name, place, description, comments, arguments, is_valid, required_group, text,
             body, signature_end, code, helper_code)
KLENS_FIELDS(CommentedMacro, name, content, comment, text)
KLENS_FIELDS(Outline, kernels, tuned_macros, macro_values, errors, undefined, options, taken_as_zero,
             needs_version_2, integer_images, device_macros, declared_names, macro_names, names_its_arguments)
KLENS_FIELDS(SourceFile, path, text)
KLENS_FIELDS(SourceRequest, files, folders, headers)
KLENS_FIELDS(ResolvedSource, text, sought)
KLENS_FIELDS(OutlineRequest, source, definitions, standard, kernels, declarations, device, opposite)
KLENS_FIELDS(InstrumentRequest, source, options, device, kernel, wanted)
KLENS_FIELDS(Site::Operand, text, type)
KLENS_FIELDS(Site, kind, place, last_line, function, text, record, operands)
KLENS_FIELDS(NamedArray, name, entry_bytes, is_global)
KLENS_FIELDS(InstrumentedSource, text, sites, arrays, local_bytes, barriers, has_lanes)
KLENS_FIELDS(ReaderReply, failure, source, outline, instrumented)

namespace {

// The worker's protocol has overloads of its own for cereal's plain binary archives.
template <typename Message>
std::string serialized(const Message& message) {
    std::ostringstream stream;
    cereal::PortableBinaryOutputArchive{stream}(message);
    return std::move(stream).str();
}

template <typename Message>
Message deserialized(std::string_view bytes) {
    std::istringstream stream{std::string(bytes)};
    Message message;
    cereal::PortableBinaryInputArchive{stream}(message);
    return message;
}

}  // namespace

std::string to_bytes(const ReaderRequest& request) {
    return serialized(request);
}

std::string to_bytes(const ReaderReply& reply) {
    return serialized(reply);
}

ReaderRequest request_from_bytes(std::string_view bytes) {
    return deserialized<ReaderRequest>(bytes);
}

ReaderReply reply_from_bytes(std::string_view bytes) {
    return deserialized<ReaderReply>(bytes);
}

std::string with_length(std::string_view message) {
    const std::uint64_t length = message.size();
    return std::string(reinterpret_cast<const char*>(&length), sizeof length).append(message);
}

}  // namespace klens
