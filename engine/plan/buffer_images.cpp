#include "plan/buffer_images.hpp"

namespace klens {

bool gets_buffers_for_images(const Plan& plan, const Variant& variant) {
    const Filter& filter = *variant.filter;
    const Pass& pass = variant.pass();
    if (!plan.device.images_as_buffers || plan.options.for_debugger || pass.native_images ||
        !pass.signature_end || plan.options.native_images.contains(filter.source_digest))
        return false;
    const auto is_plain_image = [](const Argument& argument) {
        return argument.type.kind == ArgumentType::Kind::Image && !argument.type.adapts;
    };
    const auto is_table = [&](const Argument& argument) {
        return is_plain_image(argument) && !argument.is_picture();
    };
    if (std::ranges::none_of(pass.arguments, is_plain_image) || std::ranges::any_of(pass.arguments, is_table))
        return false;
    // What the header lacks. A file that does not compile gets the driver's word on its own text.
    constexpr std::array lacking{"image1d_",       "image3d_",      "image2d_array_",
                                 "image2d_depth_", "image2d_msaa_", "_imageh"};
    return filter.outline().errors.empty() && std::ranges::none_of(lacking, [&](const char* word) {
               return filter.source.find(word) != std::string::npos;
           });
}

}  // namespace klens
