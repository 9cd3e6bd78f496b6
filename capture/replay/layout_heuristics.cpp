// The one place that guesses which picture a recorded buffer holds.
#include "replay/arguments.hpp"
#include "support/text.hpp"

namespace klens::capture {
namespace {

constexpr std::array usual_orders{"l", "rg", "rgb", "rgba"};

struct WholeNumber {
    std::size_t argument = 0;
    std::string name;  ///< In lower case.
    std::uint64_t value = 0;

    [[nodiscard]] bool is_called(std::initializer_list<std::string_view> endings) const {
        return std::ranges::any_of(endings, [&](std::string_view ending) {
            // A single letter must stand alone.
            return ending.size() > 1 ? name.ends_with(ending)
                                     : name == ending || name.ends_with('_' + std::string(ending));
        });
    }
    [[nodiscard]] bool is_width() const { return is_called({"width", "cols", "w", "nx", "size0", "dims0"}); }
    [[nodiscard]] bool is_height() const {
        return is_called({"height", "rows", "h", "ny", "size1", "dims1"});
    }
    [[nodiscard]] bool is_pitch() const { return is_called({"step", "pitch", "stride"}); }
};

/// Those of its values, vectors and structs that could be sizes.
std::vector<WholeNumber> whole_numbers(const RecordedLaunch& launch, const LaunchInfo& arguments) {
    std::vector<WholeNumber> found;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const auto* value = std::get_if<argument::Value>(&launch.arguments[i]);
        if (value == nullptr || arguments[i].record.members.empty()) continue;
        const std::vector<double> numbers = decode_records(arguments[i].record, value->bytes);
        auto number = numbers.begin();
        for (const Member& member : arguments[i].record.members) {
            for (int c = 0; c < member.type.components; ++c, ++number) {
                std::string name = lowercase(arguments[i].name + member.path);
                std::ranges::replace(name, '.', '_');
                if (member.type.scalar != Scalar::Float && *number >= 0 && *number <= INT32_MAX &&
                    found.size() < 64)
                    found.push_back({i, member.type.components > 1 ? name + std::to_string(c) : name,
                                     static_cast<std::uint64_t>(*number)});
            }
        }
    }
    return found;
}

/// OpenCV passes nearly all as bytes, and names the type with the likes of -D srcT=float4.
std::optional<NumberType> type_by_macros(const ArgumentInfo& buffer, const std::vector<Define>& defines) {
    const std::string name = lowercase(buffer.name);
    const std::string own = name.substr(0, name.find("ptr"));
    std::vector<std::string> wanted{own + "t", own + "t1"};
    if (buffer.is_written) wanted.insert(wanted.end(), {"dstt", "dstt1", "dt", "data_type_dst"});
    wanted.insert(wanted.end(), {"srct", "srct1", "st", "t", "t1", "data_type", "type"});
    for (const std::string& macro : wanted) {
        for (const Define& define : defines) {
            if (lowercase(define.name) == macro && number_type(define.value))
                return number_type(define.value);
        }
    }
    constexpr std::array depths{"uchar", "char", "ushort", "short", "int", "float", "double"};
    for (const Define& define : defines) {
        const double depth = lowercase(define.name) == "depth" ? parse_number(define.value).value_or(-1) : -1;
        if (depth >= 0 && depth < depths.size())
            return number_type(depths.at(static_cast<std::size_t>(depth)));
    }
    return std::nullopt;
}

std::optional<std::uint64_t> channels_by_macros(const ArgumentInfo& buffer,
                                                const std::vector<Define>& defines) {
    // There `dcn` is the width of a vector.
    if (std::ranges::count(defines, "lcn", &Define::name) != 0) return std::nullopt;
    for (const std::string macro : {buffer.is_written ? "dcn" : "scn", "cn"}) {
        for (const Define& define : defines) {
            const double count = lowercase(define.name) == macro ? parse_number(define.value).value_or(0) : 0;
            if (count >= 1 && count <= 4) return static_cast<std::uint64_t>(count);
        }
    }
    return std::nullopt;
}

/// Of 8-bit pixels: the distance at which bytes are most alike.
std::uint64_t channels_by_likeness(std::string_view sample) {
    std::array<double, 5> unlikeness{};
    for (std::size_t at = 4; at < sample.size(); at += 13) {
        for (std::size_t distance = 1; distance <= 4; ++distance)
            unlikeness.at(distance) += std::abs(static_cast<unsigned char>(sample[at]) -
                                                static_cast<unsigned char>(sample[at - distance]));
    }
    const std::size_t best = unlikeness[4] < unlikeness[3] ? 4 : 3;
    return unlikeness.at(best) < 0.8 * unlikeness[1] ? best : 1;
}

std::optional<PixelLayout> layout_if_sound(NumberType element, std::uint64_t channels, std::uint64_t width,
                                           std::uint64_t height, std::uint64_t pitch, std::uint64_t offset,
                                           std::uint64_t bytes) {
    if (channels < 1 || channels > 4 || std::min(width, height) < 2 || std::max(width, height) > INT32_MAX)
        return std::nullopt;
    const PixelLayout layout{element.component(),
                             usual_orders.at(channels - 1),
                             {static_cast<int>(width), static_cast<int>(height)},
                             pitch,
                             offset};
    return layout.fits(bytes) ? std::optional(layout) : std::nullopt;
}

/// For bytes that are followed by their step and offset, as OpenCV's are. All of each row is shown, since the
/// columns that a kernel is told of may be vectors of several pixels.
std::optional<PixelLayout> layout_by_step(const std::vector<WholeNumber>& numbers, std::size_t buffer,
                                          const ArgumentInfo& info, const std::vector<Define>& defines,
                                          std::uint64_t bytes, const std::function<std::string()>& sample) {
    const auto step = std::ranges::find(numbers, buffer + 1, &WholeNumber::argument);
    if (step == numbers.end() || !step->is_called({"step"}) || step->value == 0) return std::nullopt;
    const NumberType pointer = info.record.plain().value_or(NumberType{Scalar::Uint, 1, 1});
    NumberType type = type_by_macros(info, defines).value_or(pointer);
    if (pointer.size() != 1 && type.bytes != pointer.bytes) type = pointer;
    const std::uint64_t row = step->value / type.bytes;
    const std::optional<std::uint64_t> stated = channels_by_macros(info, defines);
    std::uint64_t channels = stated.value_or(type.components == 3 ? 3 : 1);
    if (!stated && channels == 1 && type.bytes == 1) channels = channels_by_likeness(sample());
    if (row % channels != 0) channels = 1;
    std::optional<PixelLayout> layout =
        layout_if_sound(type, channels, row / channels, bytes / step->value, step->value, 0, bytes);
    if (layout && channels > 2) layout->order = channels == 3 ? "bgr" : "bgra";
    return layout;
}

/// Widths and heights, the likeliest first.
std::vector<std::array<std::uint64_t, 2>> likely_sizes(const RecordedLaunch& launch,
                                                       const std::vector<WholeNumber>& numbers) {
    std::vector<std::array<std::uint64_t, 2>> sizes;
    for (const WholeNumber& width : numbers) {
        for (const WholeNumber& height : numbers) {
            if (width.is_width() && height.is_height()) sizes.push_back({width.value, height.value});
        }
    }
    if (launch.global.size() > 1 && std::max(launch.global[0], launch.global[1]) <= INT32_MAX)
        sizes.push_back({launch.global[0], launch.global[1]});
    for (std::size_t i = 1; i < numbers.size(); ++i) {
        if (std::min(numbers[i - 1].value, numbers[i].value) >= 8)
            sizes.push_back({numbers[i - 1].value, numbers[i].value});
    }
    std::erase_if(sizes, [](const auto& size) { return std::min(size[0], size[1]) < 2; });
    return sizes;
}

}  // namespace

bool names_a_size(std::string_view name) {
    WholeNumber number{0, lowercase(name)};
    std::ranges::replace(number.name, '.', '_');
    return number.is_width() || number.is_height() || number.is_pitch() ||
           number.is_called(
               {"offset", "offset_x", "offset_y", "size", "count", "total", "length", "len", "n"});
}

std::optional<PixelLayout> propose_layout(const RecordedLaunch& launch, const LaunchInfo& arguments,
                                          std::size_t buffer, const std::vector<Define>& defines,
                                          const std::function<std::string()>& sample) {
    const ArgumentInfo& info = arguments[buffer];
    const std::uint64_t bytes = launch.memory(buffer)->box.bytes();
    const std::vector<WholeNumber> numbers = whole_numbers(launch, arguments);
    if (auto layout = layout_by_step(numbers, buffer, info, defines, bytes, sample)) return layout;
    const NumberType type = info.record.members[0].type;
    if (std::ranges::any_of(info.record.members, [&](const Member& m) { return m.type != type; }))
        return std::nullopt;
    const std::uint64_t count = bytes / type.bytes;
    const std::uint64_t least_channels = std::max<std::uint64_t>(info.record.bytes / type.bytes, 1);

    const std::vector<std::array<std::uint64_t, 2>> sizes = likely_sizes(launch, numbers);
    for (const auto [width, height] : sizes) {
        const std::uint64_t channels = count / (width * height);
        if (count % (width * height) != 0 || channels % least_channels != 0) continue;
        if (auto layout =
                layout_if_sound(type, channels, width, height, width * channels * type.bytes, 0, bytes))
            return layout;
    }
    // Rows that are longer than the picture, or whose number is not given.
    for (const WholeNumber& number : numbers) {
        const std::uint64_t row = number.value * least_channels;
        if (!(number.is_pitch() || number.is_width()) || number.value < 8 || count % row != 0) continue;
        if (auto layout =
                layout_if_sound(type, least_channels, number.value, count / row, row * type.bytes, 0, bytes))
            return layout;
    }
    for (const auto [width, height] : sizes) {
        const std::uint64_t row = width * least_channels;
        if (count / row < height || count / row > 2 * height) continue;
        if (auto layout = layout_if_sound(type, least_channels, width, height, row * type.bytes, 0, bytes))
            return layout;
    }
    return std::nullopt;
}

}  // namespace klens::capture
