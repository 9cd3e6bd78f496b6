#include "protocol/codec.hpp"

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include <sstream>

#include "image/allocation.hpp"
#include "protocol/fields.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

struct Writer : cereal::BinaryOutputArchive {
    Writer(std::ostream& stream, Encoder& owner, Encoded& into)
        : BinaryOutputArchive(stream), encoder(owner), encoded(into) {}

    Encoder& encoder;
    Encoded& encoded;
};

struct Reader : cereal::BinaryInputArchive {
    Reader(std::istream& from, Decoder& owner, const Packet& whole,
           const std::function<void(std::span<std::byte>)>& blobs)
        : BinaryInputArchive(from),
          stream(from),
          decoder(owner),
          packet(whole),
          read_blob(blobs),
          blob_bytes(whole.blob_bytes) {}

    std::istream& stream;
    Decoder& decoder;
    const Packet& packet;
    const std::function<void(std::span<std::byte>)>& read_blob;
    std::size_t blob_bytes;  ///< Those still to come.
};

void require(bool condition) {
    if (!condition) throw Error("a part of it is out of range");
}

}  // namespace

void save(cereal::BinaryOutputArchive& archive, const Image& image) {
    archive(image.size(), image.depth(), image.profile());
    Encoded& encoded = static_cast<Writer&>(archive).encoded;
    encoded.blobs.push_back(image.bytes());
    encoded.packet.blob_bytes += image.bytes().size();
}

void load(cereal::BinaryInputArchive& archive, Image& image) {
    Size size;
    Depth depth{};
    std::string profile;
    archive(size, depth, profile);
    if (size == Size{}) return;
    auto& reader = static_cast<Reader&>(archive);
    require(size.width > 0 && size.height > 0 && depth <= Depth::F32 && size.area() <= max_pixels &&
            size.area() * pixel_bytes(depth) <= reader.blob_bytes);
    image = Image(size, depth);
    image.set_profile(std::move(profile));
    reader.blob_bytes -= image.bytes().size();
    reader.read_blob(image.bytes());
}

/// The receiver binds it again.
void save(cereal::BinaryOutputArchive& archive, const Filter& filter) {
    std::vector<std::string> outlines;
    ReaderReply read;
    for (const Outline& outline : filter.fault ? std::span<const Outline>() : *filter.outlines) {
        read.outline = outline;
        outlines.push_back(to_bytes(read));
    }
    archive(filter.name, filter.file, filter.kernel, filter.given, filter.recipe, filter.source, filter.fault,
            outlines, digest(filter.source + join(outlines)));
}

void load(cereal::BinaryInputArchive& archive, Filter& filter) {
    std::vector<std::string> encoded;
    std::string checksum;
    archive(filter.name, filter.file, filter.kernel, filter.given, filter.recipe, filter.source, filter.fault,
            encoded, checksum);
    // An outline's offsets are trusted.
    require(checksum == digest(filter.source + join(encoded)) && encoded.empty() == filter.fault.has_value());
    if (filter.fault) return;
    std::vector<Outline> outlines;
    outlines.reserve(encoded.size());
    for (const std::string& bytes : encoded) outlines.push_back(reply_from_bytes(bytes).outline);
    filter.outlines = std::make_shared<const std::vector<Outline>>(std::move(outlines));
    try {
        filter = bind_filter(filter);
    } catch (const Error& error) {
        filter.fault = error.what();  // A table that it names has changed meanwhile.
    }
}

void save(cereal::BinaryOutputArchive& archive, const Descriptor& descriptor) {
    std::vector<Descriptor>& all = static_cast<Writer&>(archive).encoded.packet.descriptors;
    archive(all.size());
    all.push_back(descriptor);
}

void load(cereal::BinaryInputArchive& archive, Descriptor& descriptor) {
    std::size_t index = 0;
    archive(index);
    descriptor = static_cast<Reader&>(archive).packet.descriptors.at(index);
}

}  // namespace klens

namespace cereal {

/// Each entry takes at least a byte, so a damaged count is noticed before anything is allocated for it.
void serialize(BinaryInputArchive& archive, SizeTag<size_type&>& tag) {
    archive(tag.size);
    const std::streamsize left = static_cast<klens::Reader&>(archive).stream.rdbuf()->in_avail();
    klens::require(std::cmp_less_equal(tag.size, std::max<std::streamsize>(left, 0)));
}

void load(BinaryInputArchive& archive, bool& flag) {
    std::uint8_t byte = 0;
    archive(byte);
    flag = byte != 0;
}

// Templates, so that nothing is converted to these two.
template <std::same_as<std::filesystem::path> Path>
void save(BinaryOutputArchive& archive, const Path& path) {
    archive(path.native());
}

void load(BinaryInputArchive& archive, std::filesystem::path& path) {
    std::string text;
    archive(text);
    path = text;
}

template <std::same_as<klens::Json> Json>
void save(BinaryOutputArchive& archive, const Json& json) {
    archive(klens::Json::to_cbor(json));
}

void load(BinaryInputArchive& archive, klens::Json& json) {
    std::vector<std::uint8_t> bytes;
    archive(bytes);
    json = klens::Json::from_cbor(bytes);
}

template <typename T>
void save(BinaryOutputArchive& archive, const std::shared_ptr<const T>& object) {
    const auto [number, is_new] = object ? static_cast<klens::Writer&>(archive).encoder.number_for(object)
                                         : std::pair<std::uint64_t, bool>();
    archive(number, is_new);
    if (is_new) archive(*object);
}

template <typename T>
void load(BinaryInputArchive& archive, std::shared_ptr<const T>& object) {
    auto& received = static_cast<klens::Reader&>(archive).decoder.received;
    std::uint64_t number = 0;
    bool is_new = false;
    archive(number, is_new);
    if (is_new) {
        const auto made = std::make_shared<T>();
        archive(*made);
        received.insert_or_assign(number, klens::Decoder::Received{made, typeid(T)});
    }
    if (number == 0) return;
    klens::require(received.at(number).type == typeid(T));
    object = std::static_pointer_cast<const T>(received.at(number).object);
}

}  // namespace cereal

namespace klens {

std::pair<std::uint64_t, bool> Encoder::number_for(const std::shared_ptr<const void>& object) {
    const auto [entry, is_new] = sent_.try_emplace(object.get());
    if (is_new) entry->second = {object, ++count_};
    return {entry->second.number, is_new};
}

Encoded Encoder::encode(const Message& message) {
    std::vector<std::uint64_t> gone;
    std::erase_if(sent_, [&](const auto& entry) {
        const bool expired = entry.second.object.expired();
        if (expired) gone.push_back(entry.second.number);
        return expired;
    });
    Encoded encoded;
    std::ostringstream stream;
    Writer(stream, *this, encoded)(gone, message);
    encoded.packet.body = std::move(stream).str();
    return encoded;
}

Message Decoder::decode(const Packet& packet, const std::function<void(std::span<std::byte>)>& read_blob) {
    std::istringstream stream(packet.body);
    Reader reader(stream, *this, packet, read_blob);
    try {
        std::vector<std::uint64_t> gone;
        reader(gone);
        for (const std::uint64_t number : gone) received.erase(number);
        Message message;
        reader(message);
        require(reader.blob_bytes == 0 && stream.peek() == EOF);
        return message;
    } catch (const ConnectionClosed&) {
        throw;
    } catch (const std::runtime_error& error) {
        throw DamagedMessage(error.what());
    } catch (const std::logic_error& error) {
        throw DamagedMessage(error.what());
    } catch (const Json::exception& error) {
        throw DamagedMessage(error.what());
    }
}

}  // namespace klens
