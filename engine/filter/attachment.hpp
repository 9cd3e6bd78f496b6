#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "klens/image.hpp"

namespace klens {

/// The content of a setting that is more than a few numbers: a matrix, a picture or a look-up table.
struct Attachment {
    std::string text;    ///< As a SPEC spells it: the matrix, or the file's absolute path.
    std::string digest;  ///< Of the content.
    Image picture;
    std::vector<double> numbers;     ///< What a kernel's pointer argument gets.
    std::vector<std::size_t> shape;  ///< Of those, the slowest axis first.
    /// For formulas, which see "width" of the parameter "matrix" as matrix_width.
    std::map<std::string, double> facts;
};
using AttachmentRef = std::shared_ptr<const Attachment>;

/// The most numbers in a matrix or a formula's table.
inline constexpr std::size_t max_table_length = 65536;

/// Rows end at a semicolon, bracket or line break; without any, the numbers or fractions must fill a square.
/// Throws UsageError with a phrase that says what is wrong.
AttachmentRef parse_matrix(std::string_view text);

/// A picture file or sample. Throws Error.
AttachmentRef load_picture_attachment(const std::filesystem::path& path);

}  // namespace klens
