#include "model/model.hpp"

#include "filter/library.hpp"
#include "image/decode.hpp"
#include "image/samples.hpp"

namespace klens {

Picture load_picture(const std::filesystem::path& path) {
    auto image = std::make_shared<const Image>(load_image(path));
    return {is_sample(path) ? path : std::filesystem::absolute(path), std::move(image)};
}

Model::Model() : library(built_in_filters()) {}

Size Model::shown_size() const {
    return frame && !frame->presentation.panes.empty() ? frame->presentation.panes.back().texture->size()
                                                       : picture.image->size();
}

}  // namespace klens
