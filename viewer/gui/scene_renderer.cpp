#include "gui/scene_renderer.hpp"

#include <fmt/format.h>

#include <cmath>

#include "gui/theme.hpp"
#include "image/profile.hpp"
#include "support/embedded.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// A pyramid's next level is drawn in place of one that would be shown smaller than this.
constexpr double least_level_scale = 0.7;

void attach_shader(GLuint program, GLenum type, const std::string& source) {
    const GLuint shader = glCreateShader(type);
    const char* text = source.c_str();
    glShaderSource(shader, 1, &text, nullptr);
    glCompileShader(shader);
    GLint compiled = GL_FALSE;
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    std::array<char, 2048> log{};
    glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
    glAttachShader(program, shader);
    glDeleteShader(shader);
    if (compiled == GL_FALSE) throw Error(fmt::format("the display driver rejects a shader: {}", log.data()));
}

std::string shader_text(std::string_view name) {
    return std::string(find_embedded(embedded_shaders(), name).value());
}

/// The part of the tile's clip that its picture covers, between two rows.
Rect covered_part(const Tile& tile, Size picture, int top, int bottom) {
    const Point corner = tile.placement.origin;
    const Point end =
        tile.placement.to_screen({static_cast<double>(picture.width), static_cast<double>(picture.height)});
    const auto within = [](double value, int least, int most) {
        return static_cast<int>(std::clamp<double>(std::round(value), least, std::max(least, most)));
    };
    const Rect& clip = tile.clip;
    top = std::max(top, clip.y);
    bottom = std::min(bottom, clip.y + clip.height);
    const int x = within(corner.x, clip.x, clip.x + clip.width);
    const int y = within(corner.y, top, bottom);
    return {x, y, within(std::max(end.x, corner.x + 1), x, clip.x + clip.width) - x,
            within(std::max(end.y, corner.y + 1), y, bottom) - y};
}

/// Roughly how many texels the exact picture reads. Zero if a draft is exact already.
double texels_needed(const Scene& scene) {
    double texels = 0;
    for (const Tile& tile : scene.tiles) {
        const double scale =
            std::max(tile.placement.scale, scene.frame->pyramids.empty() ? 0 : least_level_scale);
        if (scale == std::floor(scale)) continue;
        const Rect part = covered_part(tile, scene.size_of(tile.pane), 0, scene.size.height);
        const double side = scale < 1 ? 2 / scale + 1 : 2;
        texels += side * side * part.width * part.height * (tile.minus ? 2 : 1);
    }
    return texels;
}

}  // namespace

SceneRenderer::SceneRenderer() : texels_a_frame_(is_software_renderer() ? 1e6 : 2e8) {
    glGenFramebuffers(1, &framebuffer_);
    glGenVertexArrays(1, &vertex_array_);
}

SceneRenderer::~SceneRenderer() {
    for (const auto& [key, name] : programs_) glDeleteProgram(name);
    drop_colour_tables();
    glDeleteVertexArrays(1, &vertex_array_);
    glDeleteFramebuffers(1, &framebuffer_);
}

GLuint SceneRenderer::program(const Tile& tile, bool floats, bool draft, bool profile) {
    const std::string head = fmt::format(
        "#version 330 core\n#define DIFFERENCE {:d}\n#define MAP {:d}\n#define FLOATS {:d}\n#define DRAFT "
        "{:d}\n#define PROFILE {:d}\n#define COLOURS {}\n",
        tile.minus.has_value(), tile.is_map, floats, draft, profile,
        tile.colours ? static_cast<int>(tile.colours->kind) + 1 : 0);
    GLuint& name = programs_[head];
    if (name == 0) {
        name = glCreateProgram();
        attach_shader(name, GL_VERTEX_SHADER, shader_text("picture.vert"));
        attach_shader(name, GL_FRAGMENT_SHADER, head + shader_text("picture.frag"));
        glLinkProgram(name);
    }
    return name;
}

GLuint SceneRenderer::colour_table(const std::string& profile, bool floats) {
    constexpr std::size_t most_kept = 16;
    if (profile.empty()) return 0;
    if (colour_tables_.size() > most_kept) drop_colour_tables();
    const auto [entry, is_new] = colour_tables_.try_emplace(digest(profile) + (floats ? "f" : ""));
    const std::vector<std::uint16_t> table =
        is_new ? display_table(profile, floats) : std::vector<std::uint16_t>();
    if (table.empty()) return entry->second;
    glGenTextures(1, &entry->second);
    glBindTexture(GL_TEXTURE_3D, entry->second);
    glTexParameteri(GL_TEXTURE_3D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    for (const GLenum axis : {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T, GL_TEXTURE_WRAP_R})
        glTexParameteri(GL_TEXTURE_3D, axis, GL_CLAMP_TO_EDGE);
    glTexImage3D(GL_TEXTURE_3D, 0, GL_RGB16, display_table_side, display_table_side, display_table_side, 0,
                 GL_RGB, GL_UNSIGNED_SHORT, table.data());
    return entry->second;
}

void SceneRenderer::drop_colour_tables() {
    for (const auto& [key, name] : std::exchange(colour_tables_, {})) glDeleteTextures(1, &name);
}

std::optional<Clock::time_point> SceneRenderer::refine_at() const {
    if (!corner_ || refined_rows_ >= scene_.size.height) return std::nullopt;
    return changed_at_ + std::chrono::milliseconds(120);
}

void SceneRenderer::copy_to_window(int window_height) const {
    if (!corner_) return;
    const auto [width, height] = target_->size();
    const int x = static_cast<int>(corner_->x);
    const int y = window_height - static_cast<int>(corner_->y) - height;
    glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer_);
    glFramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, target_->name(), 0);
    glBlitFramebuffer(0, 0, width, height, x, y, x + width, y + height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, 0);
}

void SceneRenderer::draw(const Scene& scene, Point corner) {
    corner_ = corner;
    const bool changed = !target_ || scene != scene_;
    if (!changed && Clock::now() < refine_at().value_or(Clock::time_point::max())) return;
    ++version_;
    // The old scene may be the last to hold textures that OpenCL gets back once they are let go.
    if (scene.frame != scene_.frame) glFinish();
    scene_ = scene;
    if (!scene.frame || scene.frame->pyramids.empty()) excerpts_.clear();
    if (!target_ || target_->size() != scene.size) target_ = std::make_unique<Texture>(scene.size, Depth::U8);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer_);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, target_->name(), 0);
    glViewport(0, 0, scene.size.width, scene.size.height);

    const int height = scene.size.height;
    const double texels = texels_needed(scene);
    if (changed) {
        changed_at_ = Clock::now();
        const ImVec4 background = ImGui::ColorConvertU32ToFloat4(colour::canvas);
        glClearColor(background.x, background.y, background.z, 1);
        glClear(GL_COLOR_BUFFER_BIT);
        draw_rows(0, height, texels == 0 || texels > texels_a_frame_);
        refined_rows_ = texels > texels_a_frame_ ? 0 : height;
    } else {
        const int top = refined_rows_;
        refined_rows_ += std::max(1, static_cast<int>(height * texels_a_frame_ / texels));
        draw_rows(top, refined_rows_, false);
    }
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
}

SceneRenderer::Layer SceneRenderer::layer_of(std::size_t pane, const Tile& tile) {
    const Frame& frame = *scene_.frame;
    Placement placement{tile.placement.origin,
                        tile.placement.scale * (scene_.stretch(pane) / scene_.stretch(tile.pane))};
    if (frame.pyramids.empty())
        return {tile.is_map ? frame.flip_map.get() : frame.textures[pane].get(), placement};

    const Pyramid& levels = *frame.pyramids[pane];
    std::size_t level = 0;
    for (; placement.scale < least_level_scale && level + 1 < levels.size(); ++level) placement.scale *= 2;
    // In whole blocks, so that a short pan needs no upload.
    constexpr int block = 256;
    const Size size = levels[level]->size();
    const auto block_at = [](double position, int extent) {
        return static_cast<int>(std::clamp(position, 0.0, extent - 1.0)) / block * block;
    };
    const Point from = placement.to_picture({tile.area.x - 2.0, tile.area.y - 2.0});
    const Point to =
        placement.to_picture({tile.area.x + tile.area.width + 2.0, tile.area.y + tile.area.height + 2.0});
    const int x = block_at(from.x, size.width);
    const int y = block_at(from.y, size.height);
    const Rect part =
        Rect{x, y, block_at(to.x, size.width) + block - x, block_at(to.y, size.height) + block - y}.within(
            size);
    Excerpt& excerpt = excerpts_[pane];
    if (excerpt.level != levels[level] || excerpt.part != part) {
        excerpt = {levels[level], part, std::make_unique<Texture>(part.size(), levels[level]->depth())};
        const std::size_t bytes = pixel_bytes(excerpt.level->depth());
        excerpt.texture->write(
            &excerpt.level->bytes()[(static_cast<std::size_t>(y) * size.width + x) * bytes],
            size.width * bytes);
    }
    return {excerpt.texture.get(),
            {placement.to_screen({static_cast<double>(x), static_cast<double>(y)}), placement.scale}};
}

void SceneRenderer::draw_rows(int top, int bottom, bool draft) {
    constexpr double grid_from_scale = 24;
    glBindVertexArray(vertex_array_);
    glEnable(GL_SCISSOR_TEST);
    for (const Tile& tile : scene_.tiles) {
        const auto [own, placement] = layer_of(tile.pane, tile);
        const Layer second = layer_of(tile.minus.value_or(tile.pane), tile);
        const Texture& picture = *own;
        const Texture& other = *second.texture;
        const bool floats = picture.depth() == Depth::F32 || other.depth() == Depth::F32;
        glActiveTexture(GL_TEXTURE2);
        const bool in_colour = !tile.minus && !tile.is_map && !tile.colours && scene_.channel == Channel::All;
        const GLuint table =
            in_colour ? colour_table(scene_.frame->request.panes[tile.pane].view.picture->profile(), floats)
                      : 0;
        glBindTexture(GL_TEXTURE_3D, table);
        const GLuint shader = program(tile, floats, draft, table != 0);
        const auto at = [&](const char* name) { return glGetUniformLocation(shader, name); };
        glUseProgram(shader);
        glUniform1i(at("other"), 1);
        glUniform1i(at("to_srgb"), 2);
        const Point offset = second.placement.to_picture(placement.origin);
        glUniform2f(at("origin"), static_cast<float>(placement.origin.x),
                    static_cast<float>(placement.origin.y));
        glUniform1f(at("scale"), static_cast<float>(placement.scale));
        glUniform1f(at("other_scale"), static_cast<float>(placement.scale / second.placement.scale));
        glUniform2f(at("other_offset"), static_cast<float>(offset.x), static_cast<float>(offset.y));
        glUniform1f(at("gain"), static_cast<float>(scene_.gain));
        // Integer pictures are gamma-encoded, where a stop is a smaller factor.
        glUniform1f(at("exposure"),
                    static_cast<float>(std::exp2(scene_.exposure_stops / (floats ? 1 : 2.2))));
        if (tile.colours)
            glUniform2f(at("range"), static_cast<float>(tile.colours->low),
                        static_cast<float>(tile.colours->high));
        glUniform1i(at("channel"), static_cast<int>(scene_.channel));
        glUniform1i(at("pixel_grid"), scene_.pixel_grid && tile.placement.scale >= grid_from_scale ? 1 : 0);
        glActiveTexture(GL_TEXTURE1);
        glBindTexture(GL_TEXTURE_2D, other.name());
        glActiveTexture(GL_TEXTURE0);
        glBindTexture(GL_TEXTURE_2D, picture.name());
        const Rect part = covered_part(tile, scene_.size_of(tile.pane), top, bottom);
        glScissor(part.x, scene_.size.height - part.y - part.height, part.width, part.height);
        glDrawArrays(GL_TRIANGLES, 0, 3);
    }
    glDisable(GL_SCISSOR_TEST);
    for (const GLenum unit : {GL_TEXTURE1, GL_TEXTURE0}) {
        glActiveTexture(unit);
        glBindTexture(GL_TEXTURE_2D, 0);
    }
}

Image SceneRenderer::read_pixels(const Frame& frame, std::optional<std::size_t> pane,
                                 const Rect& part) const {
    if (pane && !frame.pyramids.empty()) return cropped(*frame.pyramids[*pane]->front(), part);
    Image pixels(part.size(), Depth::F32);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer_);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D,
                           (pane ? frame.textures[*pane] : frame.flip_map)->name(), 0);
    glReadPixels(part.x, part.y, part.width, part.height, GL_RGBA, GL_FLOAT, pixels.bytes().data());
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 0, 0);
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    return pixels;
}

}  // namespace klens
