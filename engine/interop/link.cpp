#include "interop/link.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "interop/probe.hpp"
#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {

void Link::stop_sharing(const SharingError& error) {
    shared = false;
    reason = fmt::format("{} stopped sharing textures: {}.", context.device.name, error.what());
}

std::unique_ptr<Transport> make_transport(const Link& link) {
    return link.shared ? make_shared_transport(link.context) : make_copy_transport(link.context);
}

Link link_to_gl(std::span<const Device> candidates, TransportChoice choice, const ContextOptions& options,
                const std::function<Device()>& otherwise) {
    if (choice == TransportChoice::Copy) {
        return {Context(otherwise(), options), false, "Copying was asked for."};
    }
    std::vector<std::string> refusals;
    for (const Device& device : candidates) {
        SharingProbe probe = probe_sharing(device, options);
        if (probe.context) return {std::move(*probe.context), true, probe.reason};
        refusals.push_back(probe.reason);
    }
    if (choice == TransportChoice::Shared) throw Error("sharing was asked for, but " + join(refusals, "\n"));
    const Device chosen = otherwise();
    const auto position = std::ranges::find(candidates, chosen.index, &Device::index) - candidates.begin();
    return {Context(chosen, options), false, refusals.at(position)};
}

}  // namespace klens
