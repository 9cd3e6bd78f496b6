#pragma once

#include <map>

#include "image/pixels.hpp"
#include "model/scene.hpp"

namespace klens {

/// Draws the picture area into a texture of its own, and only when the scene has changed.
/// A software renderer gets a rough picture at once and the exact one in bands when the scene has
/// come to rest, so that no frame is slow.
class SceneRenderer {
public:
    SceneRenderer();
    SceneRenderer(const SceneRenderer&) = delete;
    SceneRenderer& operator=(const SceneRenderer&) = delete;
    ~SceneRenderer();

    /// Brings the texture up to date, or closer to it. `corner` is the area's place in the framebuffer.
    void draw(const Scene& scene, Point corner);
    /// When another draw() would improve it; unset once it is exact.
    [[nodiscard]] std::optional<Clock::time_point> refine_at() const;
    /// Grows whenever the texture changes.
    [[nodiscard]] std::uint64_t version() const { return version_; }
    /// Copies the texture into the window, if draw() has been called since the last begin_frame().
    void copy_to_window(int window_height) const;
    void begin_frame() { corner_.reset(); }

    /// The exact values of a part of a pane, or with no pane, of the frame's map.
    [[nodiscard]] Image read_pixels(const Frame& frame, std::optional<std::size_t> pane,
                                    const Rect& part) const;

private:
    /// A texture, and where it lies on screen.
    struct Layer {
        const Texture* texture;
        Placement placement;
    };
    /// What is in view of a pyramid.
    struct Excerpt {
        std::shared_ptr<const Image> level;
        Rect part;
        std::unique_ptr<Texture> texture;
    };

    Layer layer_of(std::size_t pane, const Tile& tile);
    void draw_rows(int top, int bottom, bool draft);
    GLuint program(const Tile& tile, bool floats, bool draft, bool profile);
    /// A 3D texture from the profile's values to sRGB, or 0 if it needs none.
    GLuint colour_table(const std::string& profile, bool floats);
    void drop_colour_tables();

    std::map<std::string, GLuint> programs_;
    std::map<std::string, GLuint> colour_tables_;  ///< By digest.
    std::map<std::size_t, Excerpt> excerpts_;      ///< By pane.
    GLuint framebuffer_ = 0;
    GLuint vertex_array_ = 0;
    double texels_a_frame_;
    std::unique_ptr<Texture> target_;
    Scene scene_;
    std::optional<Point> corner_;
    Clock::time_point changed_at_;
    int refined_rows_ = 0;
    std::uint64_t version_ = 0;
};

}  // namespace klens
