#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>

#include "graph/chain.hpp"
#include "image/pixels.hpp"
#include "pipeline/runner.hpp"

namespace klens::test {

/// The first GPU, or else the first device.
Device test_device();
bool has_cpu();
inline constexpr const char* no_cpu = "it needs a CPU device";
/// With a disk cache in the usual place, which CTest points into the build folder.
ContextOptions test_options(std::optional<Form> form = std::nullopt);
/// On test_device(), except that the CPU form goes to a CPU if there is one: its tiles can exhaust a GPU's
/// memory.
Context test_context(std::optional<Form> form = std::nullopt);

Chain chain_of(std::initializer_list<std::string_view> specs);
/// A filter whose file is `text`.
Stage stage_from_text(std::string_view text, const std::vector<std::string>& binds = {},
                      std::string_view options = "");

enum class Alpha { Opaque, Varied };

/// Patches of colour with noise on them, so that filters meet both edges and gentle detail.
/// Varied alpha includes 0, 1 and the faintest step.
Image patchy_picture(Size size, Depth depth = Depth::U8, Alpha alpha = Alpha::Opaque, unsigned seed = 1);
/// With its green in red and blue too.
Image grayed(Image picture);
Image flat_picture(Size size, Depth depth, const Rgba& colour);

/// Over all channels, on the 0 to 1 scale; infinite if a value is NaN. Throws if the sizes differ.
double largest_difference(const Image& a, const Image& b);

/// In decibels, over R, G and B.
double psnr(const Image& a, const Image& b);

/// A file in tests/.
std::filesystem::path test_file(std::string_view name);

/// A new folder, removed with its content in the end. Its name holds characters that trouble quoting.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] std::string operator/(std::string_view name) const { return (path_ / name).string(); }
    /// These make any folders needed, and return the file's path.
    std::string write(std::string_view name, std::string_view content) const;
    std::string write(std::string_view name, const Image& image) const;

private:
    std::filesystem::path path_;
};

/// Sets a variable of this process's environment, and unsets it in the end.
class ScopedVariable {
public:
    ScopedVariable(const char* name, const std::string& value);
    ScopedVariable(const ScopedVariable&) = delete;
    ScopedVariable& operator=(const ScopedVariable&) = delete;
    ~ScopedVariable();

private:
    const char* name_;
};

}  // namespace klens::test
