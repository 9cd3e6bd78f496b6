#include <fmt/format.h>

#include "api/boundary.hpp"
#include "graph/graph_text.hpp"
#include "graph/preset.hpp"
#include "plan/evaluation.hpp"

namespace klens {

FilterChain::FilterChain(std::initializer_list<std::string_view> specs) {
    for (const std::string_view spec : specs) add(spec);
}

FilterChain FilterChain::from_preset(const std::filesystem::path& path) {
    FilterChain chain;
    ChainAccess::replace(chain, {with_public_errors([&] { return load_preset(path); })});
    return chain;
}

FilterChain FilterChain::from_graph(std::string_view graph) {
    Stages stages{with_public_errors([&] { return parse_graph(graph); })};
    for (const Stage& stage : stages.chain) {
        for (const std::string& name : stage.given) stages.given.emplace(stage.id, name);
    }
    FilterChain chain;
    ChainAccess::replace(chain, std::move(stages));
    return chain;
}

void FilterChain::add(std::string_view spec) {
    Stages stages = ChainAccess::copy_of(*this);
    stages.chain = with_public_errors([&] { return with_spec(stages.chain, spec); });
    for (const auto& setting : settings_in(spec)) stages.given.emplace(stages.chain.back().id, setting.first);
    ChainAccess::replace(*this, std::move(stages));
}

void FilterChain::set(std::size_t stage, std::string_view name, std::string_view value) {
    if (stage >= size())
        throw UsageError(
            fmt::format("there is no stage {} in a chain of {}; they count from 0", stage, size()));
    Stages stages = ChainAccess::copy_of(*this);
    with_public_errors([&] { stages.chain[stage].set(name, value); });
    stages.given.emplace(stages.chain[stage].id, name);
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
    return with_public_errors([&] { return result_shape(ChainAccess::to_run(chain), {input}, form).size; });
}

}  // namespace klens
