#include "model/model.hpp"

#include "filter/library.hpp"
#include "image/decode.hpp"
#include "image/samples.hpp"

namespace klens {

Picture load_picture(const std::filesystem::path& path) {
    const bool sample = path == portrait_sample || path == chart_sample;
    auto image = std::make_shared<const Image>(load_image(path));
    return {sample ? path : std::filesystem::absolute(path), std::move(image)};
}

Model::Model() {
    for (const std::string& name : built_in_filter_names()) library.push_back(load_filter(name));
    grid.filters.assign(library.begin(),
                        library.begin() + std::min<std::ptrdiff_t>(std::ssize(library), Grid::most_tiles));
}

Size Model::shown_size() const {
    return frame && !frame->request.panes.empty() ? frame->request.panes.back().view.picture->size()
                                                  : picture.image->size();
}

}  // namespace klens
