#pragma once

#include <functional>
#include <vector>

#include "interop/texture.hpp"

// Working in a GL context that belongs to an application.
namespace klens {

/// While it lives, the state that uploads, read-backs and blits depend on is at GL's defaults.
class BorrowedGlState {
public:
    BorrowedGlState();
    BorrowedGlState(const BorrowedGlState&) = delete;
    BorrowedGlState& operator=(const BorrowedGlState&) = delete;
    ~BorrowedGlState();

private:
    std::vector<std::function<void()>> restorers_;
};

/// What klens needs to know of an application's texture.
struct ForeignTexture {
    /// Throws UsageError unless it is a 2D colour texture that can be copied. Changes the texture binding.
    explicit ForeignTexture(GLuint texture);

    GLuint name;
    Size size;
    const TextureFormat* format = nullptr;  ///< One that holds its values without loss.
    bool has_alpha = false;
};

/// On the GPU, between any formats. Changes the framebuffer bindings. Throws UsageError if GL cannot.
void copy_texture(GLuint from, GLuint to, Size size);

}  // namespace klens
