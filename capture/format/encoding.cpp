#include "format/encoding.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <nlohmann/json.hpp>

#include "klens/error.hpp"

namespace klens::capture {
namespace {

static_assert(std::endian::native == std::endian::little, "headers are stored as they lie in memory");

// Not the ordered kind, whose parser takes quadratic time over an object's keys.
using Node = nlohmann::json;

constexpr std::uint64_t any_number = UINT64_MAX;
constexpr std::uint64_t most_offset = std::uint64_t{1} << 46U;

/// JSON holds only UTF-8, so each byte is written as the code point of that number.
std::string widened(std::string_view bytes) {
    std::string text;
    for (const unsigned char byte : bytes) {
        if (byte >= 0x80) text += static_cast<char>(0xC0U | byte >> 6U);
        text += static_cast<char>(byte < 0x80 ? byte : byte & 0xBFU);
    }
    return text;
}

Node node_of(const std::vector<std::string>& texts) {
    Node list = Node::array();
    for (const std::string& text : texts) list.push_back(widened(text));
    return list;
}

Node node_of(const Content& content) {
    return {{"bytes", content.bytes}, {"pieces", content.pieces}};
}

Node node_of(const Box& box) {
    return {box.allocation, box.offset, box.row_bytes, box.rows, box.layers, box.row_pitch, box.layer_pitch};
}

Node node_of(const Argument& any) {
    Node node = Node::object();
    if (const auto* value = std::get_if<argument::Value>(&any)) {
        std::string digits;
        for (const unsigned char byte : value->bytes) digits += fmt::format("{:02x}", byte);
        node["value"] = digits;
    } else if (const auto* local = std::get_if<argument::Local>(&any)) {
        node["local"] = local->bytes;
    } else if (const auto* sampler = std::get_if<argument::Sampler>(&any)) {
        node["sampler"] = Sizes{sampler->normalized ? 1U : 0U, sampler->addressing, sampler->filter};
    } else if (const auto* memory = std::get_if<argument::Memory>(&any)) {
        node = {{"box", node_of(memory->box)}, {"before", node_of(memory->before)}};
        if (const auto& image = memory->image)
            node["image"] = Sizes{image->kind, image->order, image->channel_type, image->width};
    }
    return node;
}

Node entry_node(const Opening& opening) {
    return {{"is", "opening"},
            {"command", node_of(opening.command)},
            {"times_only", opening.times_only},
            {"replaced", node_of(opening.replaced)}};
}

Node entry_node(const Queue& queue) {
    return {{"is", "queue"},
            {"id", queue.id},
            {"process", queue.process},
            {"program", widened(queue.program)},
            {"device", widened(queue.device)},
            {"driver", widened(queue.driver)}};
}

Node entry_node(const Build& build) {
    Node node{{"is", "build"},
              {"id", build.id},
              {"units", Node::array()},
              {"linked", build.linked},
              {"options", widened(build.options)}};
    for (const Unit& unit : build.units)
        node["units"].push_back({{"source", node_of(unit.source)},
                                 {"options", widened(unit.options)},
                                 {"folders", node_of(unit.folders)}});
    if (build.binary) node["binary"] = node_of(*build.binary);
    return node;
}

Node entry_node(const Launch& launch) {
    Node node{{"is", "launch"},          {"id", launch.id},
              {"queue", launch.queue},   {"build", launch.build},
              {"global", launch.global}, {"kernel", widened(launch.kernel)},
              {"local", launch.local},   {"arguments", Node::array()},
              {"offset", launch.offset}, {"gap", widened(launch.gap)}};
    for (const Argument& any : launch.arguments) node["arguments"].push_back(node_of(any));
    return node;
}

Node entry_node(const Result& result) {
    Node node{{"is", "result"},
              {"launch", result.launch},
              {"after", Node::array()},
              {"gap", widened(result.gap)},
              {"refused", result.refused}};
    for (const Content& content : result.after)
        node["after"].push_back(content.bytes == 0 ? Node() : node_of(content));
    return node;
}

Node entry_node(const Transfer& transfer) {
    Node node{{"is", "transfer"},
              {"id", transfer.id},
              {"queue", transfer.queue},
              {"kind", transfer_names.at(static_cast<std::size_t>(transfer.kind))},
              {"box", node_of(transfer.box)}};
    if (transfer.from) node["from"] = node_of(*transfer.from);
    return node;
}

Node entry_node(const Timings& timings) {
    Sizes numbers;
    for (const Timing& row : timings.rows)
        numbers.insert(numbers.end(), {row.command, row.start, row.duration});
    return {{"is", "timings"}, {"rows", numbers}};
}

Node entry_node(const Closing& closing) {
    return {{"is", "closing"}, {"status", widened(closing.status)}};
}

void expect(bool condition, std::string_view what) {
    if (!condition) throw Error(fmt::format("an entry has a wrong {}", what));
}

std::uint64_t whole_in(const Node& node, std::uint64_t most = any_number) {
    expect(node.is_number_unsigned() && node.get<std::uint64_t>() <= most, "number");
    return node.get<std::uint64_t>();
}

const Node::array_t& list_in(const Node& node, std::size_t most) {
    expect(node.is_array() && node.size() <= most, "list");
    return node.get_ref<const Node::array_t&>();
}

Sizes wholes_in(const Node& node, std::size_t most_count, std::uint64_t most = any_number) {
    Sizes numbers;
    for (const Node& number : list_in(node, most_count)) numbers.push_back(whole_in(number, most));
    return numbers;
}

std::string bytes_in(const Node& node) {
    const auto& text = node.get_ref<const std::string&>();
    std::string bytes;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const auto lead = static_cast<unsigned char>(text[i]);
        expect(lead != 0 && lead <= 0xC3, "character");
        bytes += static_cast<char>(lead < 0x80 ? lead : lead << 6U | (text.at(++i) & 0x3FU));
    }
    return bytes;
}

/// For text that is shown, which must not steer a terminal.
std::string words_in(const Node& node) {
    std::string words = bytes_in(node).substr(0, 1000);
    std::ranges::replace_if(
        words, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
    return words;
}

std::vector<std::string> texts_in(const Node& node, std::string (*read)(const Node&)) {
    std::vector<std::string> texts;
    for (const Node& text : list_in(node, most_entry_bytes)) texts.push_back(read(text));
    return texts;
}

Content content_in(const Node& node, std::uint64_t most_bytes = most_argument_bytes) {
    const Sizes pieces = wholes_in(node.at("pieces"), most_argument_bytes / piece_bytes, UINT32_MAX);
    Content content{whole_in(node.at("bytes"), most_bytes), {pieces.begin(), pieces.end()}};
    expect(pieces.size() == (content.bytes + piece_bytes - 1) / piece_bytes, "number of pieces");
    return content;
}

Box box_in(const Node& node) {
    const Sizes n = wholes_in(node, 7);
    expect(n.size() == 7, "box");
    const Box box{n[0], n[1], n[2], n[3], n[4], n[5], n[6]};
    const auto fits = [](double bytes) { return bytes >= 0 && bytes <= static_cast<double>(most_offset); };
    const auto real = [](std::uint64_t number) { return static_cast<double>(number); };
    expect(box.row_bytes != 0 && box.rows != 0 && box.layers != 0 &&
               real(box.rows) * real(box.layers) <= 1U << 26U &&
               fits(real(box.row_bytes) * real(box.rows) * real(box.layers)) &&
               fits(real(box.offset) + real(box.row_pitch) * real(box.rows) +
                    real(box.layer_pitch) * real(box.layers)),
           "box");
    return box;
}

Argument argument_in(const Node& node) {
    if (node.contains("value")) {
        const auto& digits = node["value"].get_ref<const std::string&>();
        expect(!digits.empty() && digits.size() % 2 == 0, "value");
        std::string bytes;
        for (const char* at = digits.data(); at != digits.data() + digits.size(); at += 2) {
            unsigned byte = 0;
            expect(std::from_chars(at, at + 2, byte, 16).ptr == at + 2, "value");
            bytes += static_cast<char>(byte);
        }
        return argument::Value{bytes};
    }
    if (node.contains("local")) return argument::Local{whole_in(node["local"], UINT32_MAX)};
    if (node.contains("sampler")) {
        const Sizes n = wholes_in(node["sampler"], 3, UINT32_MAX);
        expect(n.size() == 3, "sampler");
        return argument::Sampler{n[0] != 0, static_cast<std::uint32_t>(n[1]),
                                 static_cast<std::uint32_t>(n[2])};
    }
    if (!node.contains("box")) return argument::Unknown{};
    argument::Memory memory{box_in(node["box"]), {}, content_in(node.at("before"))};
    expect(memory.before.bytes == memory.box.bytes(), "size of memory");
    if (!node.contains("image")) {
        expect(memory.box.rows == 1 && memory.box.layers == 1, "buffer");
        return memory;
    }
    const Sizes n = wholes_in(node["image"], 4, INT32_MAX);
    expect(n.size() == 4 && n[3] != 0 && memory.box.row_bytes % n[3] == 0, "image");
    memory.image = {static_cast<std::uint32_t>(n[0]), static_cast<std::uint32_t>(n[1]),
                    static_cast<std::uint32_t>(n[2]), n[3]};
    return memory;
}

Build build_in(const Node& node) {
    constexpr std::uint64_t most_source_bytes = 64U << 20U;
    Build build{whole_in(node.at("id")), {}, node.at("linked").get<bool>(), bytes_in(node.at("options"))};
    for (const Node& unit : list_in(node.at("units"), 1024))
        build.units.push_back({content_in(unit.at("source"), most_source_bytes), bytes_in(unit.at("options")),
                               texts_in(unit.at("folders"), bytes_in)});
    expect(build.linked || build.units.size() <= 1, "number of sources");
    if (node.contains("binary")) build.binary = content_in(node["binary"]);
    return build;
}

Launch launch_in(const Node& node) {
    Launch launch{whole_in(node.at("id")),         whole_in(node.at("queue")),
                  whole_in(node.at("build")),      bytes_in(node.at("kernel")),
                  wholes_in(node.at("global"), 3), wholes_in(node.at("local"), 3),
                  wholes_in(node.at("offset"), 3), {},
                  words_in(node.at("gap"))};
    // It becomes a file's name.
    const auto is_in_name = [](unsigned char c) {
        return c >= 0x80 || std::isalnum(c) != 0 || c == '_' || c == '$';
    };
    expect(!launch.kernel.empty() && launch.kernel.size() <= 1024 &&
               std::ranges::all_of(launch.kernel, is_in_name),
           "name of a kernel");
    for (const Sizes* sizes : {&launch.local, &launch.offset})
        expect(!launch.global.empty() && (sizes->empty() || sizes->size() == launch.global.size()),
               "work size");
    for (const Node& any : list_in(node.at("arguments"), 1024)) launch.arguments.push_back(argument_in(any));
    return launch;
}

Result result_in(const Node& node) {
    Result result{whole_in(node.at("launch")), {}, words_in(node.at("gap")), node.at("refused").get<bool>()};
    for (const Node& content : list_in(node.at("after"), 1024))
        result.after.push_back(content.is_null() ? Content{} : content_in(content));
    return result;
}

Transfer transfer_in(const Node& node) {
    const auto* const name = std::ranges::find(transfer_names, bytes_in(node.at("kind")));
    expect(name != transfer_names.end(), "kind of transfer");
    Transfer transfer{whole_in(node.at("id")), whole_in(node.at("queue")),
                      static_cast<Transfer::Kind>(name - transfer_names.begin()), box_in(node.at("box"))};
    if (node.contains("from")) transfer.from = box_in(node["from"]);
    expect(transfer.from.value_or(transfer.box).bytes() == transfer.box.bytes(), "size of a copy");
    return transfer;
}

Timings timings_in(const Node& node) {
    const Sizes n = wholes_in(node.at("rows"), 3 * most_commands, INT64_MAX);
    expect(n.size() % 3 == 0, "number of timings");
    Timings timings;
    for (std::size_t i = 0; i < n.size(); i += 3) timings.rows.push_back({n[i], n[i + 1], n[i + 2]});
    return timings;
}

}  // namespace

std::uint64_t FileHeader::right_checksum() const {
    return XXH3_64bits(this, offsetof(FileHeader, checksum));
}

std::uint64_t ChunkHeader::right_checksum(std::string_view body) const {
    return XXH3_64bits_withSeed(body.data(), body.size(), static_cast<std::uint64_t>(kind));
}

std::string encode_entry(const Entry& entry) {
    return std::visit([](const auto& any) { return entry_node(any); }, entry).dump();
}

Entry decode_entry(std::string_view text) {
    try {
        const Node node = Node::parse(text);
        const std::string is = words_in(node.at("is"));
        if (is == "launch") return launch_in(node);
        if (is == "result") return result_in(node);
        if (is == "transfer") return transfer_in(node);
        if (is == "timings") return timings_in(node);
        if (is == "build") return build_in(node);
        if (is == "closing") return Closing{words_in(node.at("status"))};
        if (is == "queue")
            return Queue{whole_in(node.at("id")), whole_in(node.at("process")), words_in(node.at("program")),
                         words_in(node.at("device")), words_in(node.at("driver"))};
        expect(is == "opening", "kind");
        return Opening{texts_in(node.at("command"), words_in), node.at("times_only").get<bool>(),
                       texts_in(node.at("replaced"), words_in)};
    } catch (const Node::exception&) {
        throw Error("an entry is not the JSON that it should be");
    }
}

}  // namespace klens::capture
