#pragma once

#include <functional>

#include "filter/host_setup.hpp"
#include "format/recording.hpp"
#include "replay/pixel_layout.hpp"
#include "syntax/outline.hpp"

// What a recorded launch's arguments mean, from its source.
namespace klens::capture {

struct ArgumentInfo {
    std::string name;
    std::string type;
    Record record;  ///< Of a value, or of one entry of memory. Bytes or words if the source does not tell.
    bool is_read = true;
    bool is_written = false;
    std::optional<PixelLayout> layout;  ///< An image's own. A buffer's is a guess.

    /// Whether its numbers can be controls: it is a value, or a pointer to just one that is only read.
    [[nodiscard]] bool is_setting(const Argument& argument) const;
};

using LaunchInfo = std::vector<ArgumentInfo>;

/// As much of the options as klens understands.
HostSetup setup_from(const std::string& build_options);

/// Throws Error.
Outline outline_of(const std::string& source, const std::string& build_options, const std::string& kernel);

/// Reads each kernel's source once. One thread at a time may use it.
class Signatures {
public:
    explicit Signatures(const Recording& recording) : recording_(recording) {}

    LaunchInfo describe(const RecordedLaunch& launch);

private:
    struct Signature {
        std::vector<ArgumentOutline> arguments;  ///< Empty if the source is missing or unreadable.
        std::vector<Define> defines;
    };

    const Signature& signature_of(const RecordedLaunch& launch);

    const Recording& recording_;
    std::map<std::pair<Id, std::string>, Signature> known_;
};

/// Whether a whole number of that name is likely a width, a count, an offset or the like.
bool names_a_size(std::string_view name);

/// For example "nearest, pixels, edge", as in a declaration.
std::string sampler_text(const argument::Sampler& sampler);

/// From the launch's sizes and numbers, and the -D options that OpenCV names its types by. Unset for what
/// seems to be a list. `sample` gives some of the buffer's bytes.
std::optional<PixelLayout> propose_layout(const RecordedLaunch& launch, const LaunchInfo& arguments,
                                          std::size_t buffer, const std::vector<Define>& defines,
                                          const std::function<std::string()>& sample);

}  // namespace klens::capture
