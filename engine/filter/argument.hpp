#pragma once

#include <algorithm>
#include <variant>

#include "filter/formula.hpp"
#include "filter/parameter.hpp"
#include "syntax/outline.hpp"

namespace klens {

/// When an argument is compiled in as a constant.
enum class Specialization : std::uint8_t { Never, Optional, Always };

/// One channel of a picture, or U and V together.
struct Plane {
    std::string channels;  ///< "y", "u", "v", "uv", "r", "g", "b" or "a".
    Size subsampling{1, 1};
    double red_share = 0.299;  ///< Of luma; and blue's.
    double blue_share = 0.114;
    bool limited = false;  ///< Y goes from 16 to 235.
};

/// How a kernel wants a picture's pixels. The defaults are those of a plain image2d_t.
struct PixelFormat {
    std::optional<NumberType> element;  ///< Of an array.
    std::string order = "rgba";         ///< In memory; `l` is luma, and `x` unused.
    bool planar = false;
    Range range{0, 1};              ///< What black and white are stored as.
    std::optional<Formula> pitch;   ///< From row to row in bytes,
    std::optional<Formula> stride;  ///< or in pixels.
    std::optional<Formula> offset;  ///< In bytes.
    std::optional<Plane> plane;
};

struct SamplerMode {
    enum class Addressing : std::uint8_t { Edge, Border, Repeat, Mirror, None };

    bool linear = false;
    bool normalized = false;
    Addressing addressing = Addressing::Edge;

    /// For example "nearest, pixels, edge".
    [[nodiscard]] std::string text() const;
    bool operator==(const SamplerMode&) const = default;
};

/// One number or vector of an argument.
struct Field {
    std::string name;  ///< In settings and formulas.
    NumberType type;
    std::optional<std::size_t> parameter;  ///< In Filter::parameters. Without one,
    std::vector<Formula> formulas;         ///< there is one of these for each component.
    bool per_launch = false;               ///< Only this launch knows its value.
};

/// What an argument gets.
namespace gets {

/// A number, a vector or a struct, by value or by pointer.
struct Numbers {
    std::vector<Field> fields;  ///< One for each member of its type.
    Specialization specialization = Specialization::Never;
};

struct Picture {
    std::string name;  ///< An input reads the last output of this name, or else the filter's input.
    bool is_output = false;
    bool in_place = false;                 ///< An output that starts as an input of its name would.
    bool is_result = false;                ///< Of its pass's outputs, the one that could end the filter.
    bool compact = false;                  ///< It stays within 0 to 1, so 16 bits can hold it.
    std::optional<std::size_t> parameter;  ///< An input that the user chooses.
    PixelFormat format;
    bool exported = false;  ///< An output that the filter offers besides its result.
    /// An input that gets the last frame's picture of that name; if it is empty, the filter's last result.
    std::optional<std::string> previous;
    bool zeroed = false;           ///< With no last frame, such an input gets zeros.
    std::optional<Formula> level;  ///< An input that reads this level of a pyramid.
};

/// Numbers to read, from a formula of `i`.
struct Table {
    std::vector<Formula> lengths;  ///< The slowest axis first.
    Formula entry;
};

/// Numbers to read that the user sets: a matrix, or a file's.
struct Attached {
    std::size_t parameter = 0;
};

/// Memory that the filter's passes share.
struct Buffer {
    /// Whether what it holds in the end is read back.
    enum class Shown : std::uint8_t { Never, IfSmall, Always };

    std::string name;
    std::vector<Formula> lengths;
    bool zeroed = false;
    Shown shown = Shown::Never;
    std::optional<std::string> previous;  ///< It holds what the buffer of that name held in the last frame.
};

/// Memory that a work-group shares.
struct Local {
    std::vector<Formula> lengths;
};

struct Sampler {
    SamplerMode mode;
};

struct Null {};

/// A buffer that the engine's own code supplies.
struct Supplied {};

}  // namespace gets

/// What a binding rests on, from the weakest.
enum class Provenance : std::uint8_t { Missing, Guessed, Inferred, Declared };

std::string_view provenance_name(Provenance source);

struct Argument {
    std::string name;
    ArgumentType type;
    TextSpan text;
    std::variant<gets::Null, gets::Numbers, gets::Picture, gets::Table, gets::Attached, gets::Buffer,
                 gets::Local, gets::Sampler, gets::Supplied>
        binding;
    Provenance source = Provenance::Declared;
    bool as_integers = false;  ///< An image that is read or written so.
    bool is_of_part = false;   ///< In a fused kernel, it belongs to a per-pixel stage.

    /// Null unless it gets that.
    template <typename Kind>
    [[nodiscard]] const Kind* as() const {
        return std::get_if<Kind>(&binding);
    }
    [[nodiscard]] bool is_picture() const { return as<gets::Picture>() != nullptr; }
    [[nodiscard]] bool is_output() const { return is_picture() && as<gets::Picture>()->is_output; }
    [[nodiscard]] bool is_input() const { return is_picture() && !is_output(); }
    /// Whether it is an output, or a buffer that the kernel may write.
    [[nodiscard]] bool is_written() const {
        return is_output() || (as<gets::Buffer>() != nullptr && type.may_write && !previous());
    }
    /// The name by which passes know its picture or buffer; empty if it is neither.
    [[nodiscard]] std::string memory_name() const {
        if (const auto* picture = as<gets::Picture>()) return picture->name;
        return as<gets::Buffer>() != nullptr ? as<gets::Buffer>()->name : "";
    }
    /// The name of the picture or buffer whose last frame it gets, if any.
    [[nodiscard]] std::optional<std::string> previous() const {
        if (const auto* picture = as<gets::Picture>()) return picture->previous;
        return as<gets::Buffer>() != nullptr ? as<gets::Buffer>()->previous : std::nullopt;
    }
    /// Null unless it is one number or vector, passed by value.
    [[nodiscard]] const Field* number() const {
        const bool plain = type.kind == ArgumentType::Kind::Value && type.record.plain();
        return plain && as<gets::Numbers>() != nullptr ? as<gets::Numbers>()->fields.data() : nullptr;
    }
    [[nodiscard]] Specialization specialization() const {
        return as<gets::Numbers>() != nullptr ? as<gets::Numbers>()->specialization : Specialization::Never;
    }
    /// The one that stands for all of it.
    [[nodiscard]] std::optional<std::size_t> parameter() const {
        if (const auto* attached = as<gets::Attached>()) return attached->parameter;
        if (const auto* picture = as<gets::Picture>()) return picture->parameter;
        return number() != nullptr ? number()->parameter : std::nullopt;
    }
};

struct BindingChoice {
    std::string declaration;
    std::string meaning;
};

/// For people: how an argument, a struct's field, a launch or a macro of a user's file is bound.
struct BindingNote {
    std::size_t launch = 0;  ///< In Filter::passes.
    std::string kernel;
    std::string name;  ///< Empty for the launch itself.
    std::string type;
    std::string place;
    Provenance source = Provenance::Declared;
    std::string gets;         ///< A phrase that follows the name, as in "is the input, as BGRA".
    std::string declaration;  ///< What would say so outright.
    std::string bound;        ///< What Binds say of it.
    std::string setting;      ///< A value for this settles it too.
    std::vector<BindingChoice> choices;

    /// It belongs to no launch, and a -D settles it.
    [[nodiscard]] bool is_macro() const { return kernel.empty(); }
};

}  // namespace klens
