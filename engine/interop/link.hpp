#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "interop/transport.hpp"

namespace klens {

enum class TransportChoice : std::uint8_t { Auto, Shared, Copy };

/// A context for filtering into the current GL context's textures, and how results will get there.
struct Link {
    Context context;
    bool shared = false;
    std::string reason;

    /// A driver that passed the probe may still refuse another format or size.
    void stop_sharing(const SharingError& error);
};

std::unique_ptr<Transport> make_transport(const Link& link);

/// Takes the first candidate that can share, else the one that `otherwise` picks. With
/// TransportChoice::Shared it throws Error instead of settling for copies; with Copy it makes no sharing call
/// at all.
Link link_to_gl(std::span<const Device> candidates, TransportChoice choice, const ContextOptions& options,
                const std::function<Device()>& otherwise);

}  // namespace klens
