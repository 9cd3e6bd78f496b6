#pragma once

#include <array>
#include <map>

#include "syntax/record.hpp"

// What a compiler finds in OpenCL C source, as plain data. reader/ makes it.
namespace klens {

/// Characters `begin` up to `end` of the source.
struct TextSpan {
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// A `//:` comment, without the marker.
struct Comment {
    std::string text;
    std::string place;  ///< "file:line"
};

enum class ImageKind : std::uint8_t { Plane, Line, LineArray, LineBuffer, PlaneArray, Volume };

struct ArgumentType {
    enum class Kind : std::uint8_t { Value, Global, Constant, Local, Image, Sampler, Other };

    Kind kind = Kind::Other;
    std::string text;  ///< Such as "global const uchar4*".
    /// Of a value, or of what a pointer points at. It has no members if they are too many, or not all
    /// numbers.
    Record record;
    std::map<std::string, std::string>
        comments;  ///< The `//:` comments of a struct's fields, by Member::path.
    bool may_read = true;
    bool may_write = false;
    ImageKind image = ImageKind::Plane;
    bool adapts = false;  ///< An image that is declared as klens.h's Input or Output.

    bool operator==(const ArgumentType&) const = default;
};

/// What a kernel and its helpers do with a pointer or an image.
struct Usage {
    bool read = false;
    bool written = false;
    bool indexed = false;   ///< Beyond its first entry.
    bool by_place = false;  ///< At an index that follows from the work-item's place, and not just from data.
    bool straight = false;  ///< With get_global_id(0) as the column,
    bool swapped = false;   ///< or as the row.
    bool scaled = false;    ///< An image, at a place that is multiplied or divided.
    bool first_channel = false;  ///< An image's pixels, for their first channel alone;
    bool whole_pixels = false;   ///< or for more.
    bool as_integers = false;    ///< An image, by read_imageui() or the like.
};

struct ArgumentOutline {
    std::string name;
    std::string place;
    TextSpan text;
    ArgumentType type;
    std::string comment;  ///< Its `//:` comments, joined.
    Usage usage;
};

struct KernelOutline {
    std::string name;
    std::string place;
    std::string description;        ///< The `///` lines above it, a paragraph to a line.
    std::vector<Comment> comments;  ///< The `//:` lines above it.
    std::vector<ArgumentOutline> arguments;
    bool is_valid = true;  ///< Its signature compiles.
    std::optional<std::array<int, 3>> required_group;
    TextSpan text;
    std::size_t body = 0;  ///< Just after its opening brace.
    /// Where an argument can be added. Unset if a macro makes the signature, or the file repeats or calls it.
    std::optional<std::size_t> signature_end;
    /// The tokens of its body with macros expanded, one to a line; and of the functions that it leads to,
    /// other than klens.h's. These and ArgumentOutline::usage are filled in only for the kernels that were
    /// asked for.
    std::string code;
    std::string helper_code;
};

/// `#define NAME VALUE  //: COMMENT`
struct CommentedMacro {
    std::string name;  ///< Empty if the line is of another shape.
    std::string value;
    Comment comment;
    TextSpan text;  ///< From the value to the comment's end.
};

struct Outline {
    std::vector<KernelOutline> kernels;
    std::vector<CommentedMacro> tuned_macros;
    std::map<std::string, double> macro_values;  ///< Of the numeric macros that comments mention.
    std::vector<std::string> errors;             ///< The compiler's first few, with their places.
    std::vector<std::string> undefined;          ///< The names that it missed.
    std::vector<std::string> options;            ///< Macros that conditionals ask about, and nothing defines.
    std::vector<std::string> taken_as_zero;      ///< Those of them whose value was used.
    bool needs_version_2 = false;                ///< It compiles as OpenCL C 3.0, and not as 1.2.
    bool integer_images = false;                 ///< It calls read_imageui() or the like.
    /// If a signature depends on the device or the form: the macros that the source asks about.
    std::vector<std::string> device_macros;

    // For fusion, and leaving out klens.h:
    std::vector<std::string> declared_names;  ///< Functions, types, constants and enumerators.
    std::vector<std::string> macro_names;
    bool names_its_arguments = false;  ///< It uses KLENS_BITS_ or KLENS_FIXED_ macros.
};

/// The headers that make up klens.h.
inline bool is_klens_header(std::string_view file) {
    return file == "klens.h" || file == "klens_cpu.h" || file == "klens_gpu.h" ||
           file == "klens_gpu_buffers.h";
}

}  // namespace klens
