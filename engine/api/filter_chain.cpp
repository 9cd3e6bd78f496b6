#include <fmt/format.h>

#include "api/boundary.hpp"
#include "graph/preset.hpp"
#include "plan/evaluation.hpp"

namespace klens {

FilterChain::FilterChain(std::initializer_list<std::string_view> specs) {
    for (const std::string_view spec : specs) add(spec);
}

FilterChain FilterChain::from_preset(const std::filesystem::path& path) {
    FilterChain chain;
    ChainAccess::replace(chain, with_public_errors([&] { return load_preset(path); }));
    return chain;
}

void FilterChain::add(std::string_view spec) {
    Chain stages = ChainAccess::stages_of(*this);
    check_chain_length(stages.size() + 1);
    stages.push_back(with_public_errors([&] { return parse_spec(spec); }));
    ChainAccess::replace(*this, std::move(stages));
}

void FilterChain::set(std::size_t stage, std::string_view name, std::string_view value) {
    Chain stages = ChainAccess::stages_of(*this);
    if (stage >= stages.size())
        throw UsageError(
            fmt::format("there is no stage {} in a chain of {}; they count from 0", stage, stages.size()));
    with_public_errors([&] { stages[stage].set(name, value); });
    ChainAccess::replace(*this, std::move(stages));
}

void FilterChain::set(std::size_t stage, std::string_view name, double value) {
    // A float that has been widened, such as 0.1F, must not overshoot a range that ends at 0.1.
    const auto narrow = static_cast<float>(std::clamp(value, -1e38, 1e38));
    const bool was_float = narrow == value && value != std::floor(value);
    set(stage, name, was_float ? fmt::format("{}", narrow) : fmt::format("{}", value));
}

std::size_t FilterChain::size() const {
    return stages_ ? stages_->chain.size() : 0;
}

FrameTime checked_frame_time(std::int64_t number, double frames_a_second) {
    if (number >= 0 && std::isfinite(frames_a_second) && frames_a_second > 0)
        return {number, frames_a_second};
    throw UsageError(
        fmt::format("there is no frame {} at {} a second: frames count from 0, and the rate must be positive",
                    number, frames_a_second));
}

Size public_result_size(const FilterChain& chain, Size input, Form form) {
    check_size(input);
    return with_public_errors(
        [&] { return result_shape(applied_stages(ChainAccess::stages_of(chain)), {input}, form).size; });
}

}  // namespace klens
