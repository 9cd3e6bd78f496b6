#include "analysis/output_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "image/npy.hpp"
#include "support/text.hpp"

namespace klens {

OutputArrays arrays_of(std::span<const PassTiming> passes) {
    OutputArrays arrays;
    for (const PassTiming& pass : passes) arrays.insert(arrays.end(), pass.arrays.begin(), pass.arrays.end());
    return arrays;
}

std::vector<std::string> column_names(const OutputArray& array) {
    std::vector<std::string> names;
    for (const Member& member : array.record.members) {
        for (int c = 0; c < member.type.components; ++c) {
            std::string name = member.path;
            if (member.type.components > 1)
                name += member.type.components > 4 ? fmt::format(".s{:x}", c) : std::string{'.', "xyzw"[c]};
            names.push_back(name.starts_with('.') ? name.substr(1) : name.empty() ? array.name : name);
        }
    }
    return names;
}

std::string number_text(const OutputArray& array, std::size_t index) {
    auto column = static_cast<int>(index % array.record.number_count());
    const auto member = std::ranges::find_if(
        array.record.members, [&](const Member& m) { return (column -= m.type.components) < 0; });
    const double number = array.numbers.at(index);
    if (member->type.scalar != Scalar::Float) return fmt::format("{:.0f}", number);
    return member->type.bytes == 8 ? fmt::format("{}", number)
                                   : fmt::format("{}", static_cast<float>(number));
}

std::string array_summary(const OutputArray& array) {
    const std::optional<NumberType> entry = array.record.plain();
    return fmt::format("{} {}", fmt::join(array.lengths, "x"), entry ? entry->name() : "structs");
}

bool is_array_path(const std::filesystem::path& path) {
    const std::string extension = lowercase(path.extension().string());
    return extension == ".npy" || extension == ".csv";
}

std::string encode_array(const OutputArray& array, const std::filesystem::path& name) {
    const std::size_t columns = array.record.number_count();
    if (lowercase(name.extension().string()) == ".csv") {
        std::vector<std::string> titles = column_names(array);
        std::ranges::transform(titles, titles.begin(), csv_text);
        std::string text = join(titles, ",") + '\n';
        for (std::size_t i = 0; i < array.numbers.size(); ++i)
            text += number_text(array, i) + ((i + 1) % columns == 0 ? '\n' : ',');
        return text;
    }
    NumberArray plain{array.record.members.front().type.component(), array.lengths, array.numbers};
    for (const Member& member : array.record.members) {
        if (member.type.component() != array.record.members.front().type.component())
            plain.type = {Scalar::Float, 1, 8};
    }
    if (columns > 1) plain.shape.push_back(columns);
    return encode_npy(plain);
}

}  // namespace klens
