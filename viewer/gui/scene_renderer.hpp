#pragma once

#include <map>

#include "image/pixels.hpp"
#include "model/scene.hpp"

namespace klens {

/// Draws the picture area into a texture of its own, and only when the scene has changed.
/// A software renderer gets a rough picture at once and the exact one in bands, so that no frame is slow.
class SceneRenderer {
public:
    SceneRenderer();
    SceneRenderer(const SceneRenderer&) = delete;
    SceneRenderer& operator=(const SceneRenderer&) = delete;
    ~SceneRenderer();

    /// Returns the texture to show.
    GLuint draw(const Scene& scene);
    /// Whether more calls to draw() would improve it.
    [[nodiscard]] bool is_refining() const { return refined_rows_ < scene_.size.height; }

    /// One texel's exact value.
    Rgba read_texel(const Texture& texture, int x, int y) const;

private:
    void draw_rows(int top, int bottom, bool draft);
    GLuint program(bool difference, bool floats, bool draft);

    std::map<std::string, GLuint> programs_;
    GLuint framebuffer_ = 0;
    GLuint vertex_array_ = 0;
    double texels_a_frame_;
    std::unique_ptr<Texture> target_;
    Scene scene_;
    int refined_rows_ = 0;
};

}  // namespace klens
