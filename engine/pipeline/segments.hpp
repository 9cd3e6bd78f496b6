#pragma once

#include <span>

#include "pipeline/plan.hpp"

namespace klens {

/// Stages of a chain that run as one, and whose result is kept as one.
struct Segment {
    std::size_t first = 0;
    std::size_t count = 1;
    std::optional<Stage> fused;  ///< Does the work of all of them, if there are several.
};

/// Divides chains into segments, by fusing neighbours that map pixels.
class Segmenter {
public:
    /// Throws Error, naming the filter.
    std::vector<Segment> divide(const Chain& chain, Shape input, Form form);

private:
    struct Candidate {
        const Stage& stage;
        const Pass& pass;
        Shape shape;
        Formula::Variables variables;
    };

    std::optional<Stage> fused(std::span<const Candidate> run);

    std::map<std::string, std::shared_ptr<const Filter>> filters_;  ///< Null where fusing failed.
};

}  // namespace klens
