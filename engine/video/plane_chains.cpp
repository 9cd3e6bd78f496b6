#include "video/plane_chains.hpp"

#include "graph/wiring.hpp"
#include "plan/evaluation.hpp"

namespace klens {

std::optional<Chain> chain_for_chroma(Chain chain, const VideoFormat& format, Size size) {
    if (format.planes() != 3 || format.half_width != format.half_height || is_graph(chain) ||
        is_linear(chain) || changes_with_time(chain))
        return std::nullopt;
    for (Stage& stage : chain) {
        if (!stage.filter->on_planes || !stage.filter->side_inputs().empty() || !stage.overrides.empty())
            return std::nullopt;
        const Evaluation whole = evaluate_stage(stage, {size, format.depth()}, Form::Gpu);
        if (whole.result != whole.input) return std::nullopt;
        for (const auto& [name, formula] : *stage.filter->on_planes) {
            if (format.half_width)
                stage.values[stage.filter->find_parameter(name).value()] = formula(whole.variables);
        }
    }
    return chain;
}

}  // namespace klens
