#pragma once

#include <functional>
#include <map>

#include "graph/chain.hpp"
#include "image/pixels.hpp"

// The filters' definitions, written plainly in double precision and sharing nothing with the kernels.
namespace klens::reference {

/// Unrounded and unclamped. Reading beyond the border gives the edge pixel.
class Picture {
public:
    explicit Picture(const Image& image);
    Picture(Size shape, const std::function<Rgba(int x, int y)>& compute);

    [[nodiscard]] const Rgba& operator()(int x, int y) const;
    /// The same size, with new pixels.
    [[nodiscard]] Picture with(const std::function<Rgba(int x, int y)>& compute) const {
        return {size, compute};
    }
    /// The same size and alpha, with new values of R, G and B.
    [[nodiscard]] Picture with_colour(const std::function<double(int x, int y, int c)>& compute) const;

    Size size;
    Depth depth = Depth::F32;  ///< Of the image that it came from.

private:
    std::vector<Rgba> pixels_;
};

/// A stage's values, by name.
class Settings {
public:
    explicit Settings(Stage stage) : stage_(std::move(stage)) {}

    double operator[](std::string_view name) const { return value(name)[0]; }
    [[nodiscard]] int whole(std::string_view name) const { return static_cast<int>(value(name)[0]); }
    /// A choice's name, a matrix or a path.
    [[nodiscard]] std::string text(std::string_view name) const;

private:
    [[nodiscard]] const Value& value(std::string_view name) const;
    Stage stage_;
};

using Definition = Picture (*)(const Picture&, const Settings&);
using Definitions = std::map<std::string, Definition>;

// One file each.
Definitions smoothing_definitions();
Definitions detail_definitions();
Definitions tone_definitions();
Definitions mixing_definitions();
Definitions skin_definitions();
Definitions video_definitions();
Definitions pyramid_definitions();
/// Of their first frame.
Definitions motion_definitions();

/// Throws Error if the filter has no definition.
Picture apply(const Image& image, const Stage& stage);
/// The result of a SPEC, as a float picture.
Image apply(const Image& image, std::string_view spec);

// What several definitions need.
double luma(const Rgba& p);
double bell(double distance, double sigma);
Rgba premultiplied(const Rgba& p);
/// The mean that weighs a neighbour by its alpha and by `profile[|dx|] * profile[|dy|]`. With nothing but
/// transparency in reach, the colour stays as it was.
Picture blurred(const Picture& picture, const std::vector<double>& profile);
std::vector<double> bell_profile(double sigma, double sigmas);
Picture bilateral(const Picture& picture, const Settings& settings, bool per_channel);

/// At a place between pixels, bilinearly.
Rgba sampled(const Picture& picture, double x, double y);
/// A pyramid's next level: a tent of twice the spacing, with alpha as any other channel.
Picture coarser(const Picture& picture);
/// The other way, to that size.
Picture finer(const Picture& picture, Size size);

Picture life_step(const Picture& cells);
/// The last frame's result, for a stated `noise`.
Picture temporal_denoise(const std::vector<Picture>& frames, const Settings& settings);
/// The vectors.
Picture optical_flow(const Picture& before, const Picture& now, const Settings& settings);

/// Y, Cb and Cr as unrounded 8-bit levels, and back. `matrix` and `range` are spelt as on the command line.
Rgba to_ycbcr(const Rgba& rgb, const std::string& matrix, const std::string& range);
Rgba from_ycbcr(const Rgba& levels, const std::string& matrix, const std::string& range);
/// The mean colour of the block of pixels that holds (x, y).
Rgba block_mean(const Picture& picture, int x, int y, Size block);

}  // namespace klens::reference
