#pragma once

#include <map>
#include <memory>
#include <string>

#include "graph/chain.hpp"
#include "plan/layout.hpp"

namespace klens {

struct StoredAs {
    Depth depth = Depth::U8;
    Channels channels = Channels::Colour;
};

/// One pass of a filter, with everything that is fixed when it is compiled.
struct Variant {
    std::shared_ptr<const Filter> filter;
    std::size_t pass_index = 0;
    Form form = Form::Gpu;
    Depth picture_depth = Depth::U8;
    bool opaque = false;
    Size item{1, 1};
    std::map<std::string, StoredAs> pictures;       ///< By argument name.
    std::map<std::string, std::int64_t> constants;  ///< The arguments that are compiled in.
    bool sliced = false;        ///< It takes a Slice as well; the pass must have a signature_end.
    bool strict = false;        ///< As in DeviceDescription.
    bool whole_pixels = false;  ///< store_gray() writes all channels, since its picture is looked at.
    bool same_sizes = false;    ///< All its pictures have one size. It is set only for a source that asks.
    bool for_debugger = false;  ///< As in PlanOptions, where that makes a difference.
    bool images_as_buffers = false;    ///< See plan/buffer_images.hpp.
    bool little_local_memory = false;  ///< As in DeviceDescription.

    [[nodiscard]] const Pass& pass() const { return filter->passes[pass_index]; }
    /// The form that an image argument must be given in.
    [[nodiscard]] Form form_of(const Argument& image) const {
        if (image.type.kind != ArgumentType::Kind::Image) return Form::Packed;
        if (image.type.adapts) return form;
        return images_as_buffers ? Form::Packed : Form::Gpu;
    }
    /// Whether an image argument arrives as a buffer and a size.
    [[nodiscard]] bool takes_size_of(const Argument& argument) const {
        return argument.is_picture() && argument.type.kind == ArgumentType::Kind::Image &&
               form_of(argument) != Form::Gpu;
    }

    /// Sets `constants` and `item`, from the launch's variables. Throws Error.
    void fix_values(const Stage& stage, const Formula::Variables& variables);
    /// With only those constants that it cannot do without.
    [[nodiscard]] Variant general() const;

    /// Equal keys mean equal source(); a key is much cheaper to make.
    [[nodiscard]] std::string key() const;
    /// The text to compile. Its line numbers are those of the user's files.
    [[nodiscard]] std::string source() const;
    /// `later_standard` is the device's newest, as for -cl-std.
    [[nodiscard]] std::string build_options(std::string_view later_standard) const;
};

}  // namespace klens
