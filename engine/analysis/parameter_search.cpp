#include "analysis/parameter_search.hpp"

#include <cmath>

#include "filter/slider.hpp"

namespace klens {
namespace {

class ParameterSearch {
public:
    ParameterSearch(const Stage& start, const std::set<std::string>& fixed, const MeritLookup& tried,
                    double margin)
        : parameters_(start.filter->parameters), tried_(tried), margin_(margin) {
        for (std::size_t i = 0; i < parameters_.size(); ++i) {
            const Parameter& parameter = parameters_[i];
            if (!is_searchable(parameter) || fixed.contains(parameter.name)) continue;
            const bool is_choice =
                parameter.kind == ParameterKind::Choice || parameter.kind == ParameterKind::Switch;
            std::vector<Axis>& numbers = parameter.type.scalar == Scalar::Float ? floats_ : integers_;
            for (int c = 0; c < parameter.type.components; ++c)
                (is_choice ? choices_ : numbers).push_back({i, c});
        }
        search(start.values);
    }

    std::optional<std::vector<Value>> wanted;

private:
    struct Axis {
        std::size_t parameter;
        int component;
    };
    struct Setting {
        std::vector<Value> values;
        Merit merit;

        double& operator[](Axis axis) { return values[axis.parameter][axis.component]; }
    };

    /// Once something untried is wanted, all else counts as worst, and so every loop ends.
    Setting judged(Setting setting) {
        const std::optional<Merit> merit = wanted ? std::nullopt : tried_(setting.values);
        if (!merit && !wanted) wanted = setting.values;
        setting.merit = merit.value_or(Merit{HUGE_VAL, -HUGE_VAL});
        return setting;
    }

    bool take_if_better(Setting& best, const Setting& other) {
        const Setting result = judged(other);
        const bool better = result.merit.beats(best.merit, margin_);
        if (better) best = result;
        return better;
    }

    [[nodiscard]] double position(Setting& setting, Axis axis) const {
        return slider_position(parameters_[axis.parameter], setting[axis]);
    }

    /// Floats move by that share of their slider. Whole numbers, which are mostly sizes, move in proportion.
    [[nodiscard]] Setting moved(Setting setting, Axis axis, double step) const {
        const Parameter& parameter = parameters_[axis.parameter];
        const Range range = slider_range(parameter);
        double& value = setting[axis];
        if (parameter.type.scalar == Scalar::Float) {
            value = slider_value(parameter, position(setting, axis) + step);
        } else {
            const double distance = std::max(std::round(2.5 * std::abs(step * value)), 1.0);
            value = std::clamp(value + std::copysign(distance, step), range.min, range.max);
        }
        return setting;
    }

    bool walk(Setting& best, const std::vector<Axis>& axes, double step) {
        bool gained = false;
        for (const Axis axis : axes) {
            for (const double way : {-step, step}) {
                const bool gains = take_if_better(best, moved(best, axis, way));
                while (gains && take_if_better(best, moved(best, axis, way))) continue;
                gained = gained || gains;
                if (gains) break;
            }
        }
        return gained;
    }

    /// A ridge that runs across two sliders stops a walk along either.
    bool step_diagonally(Setting& best, double step) {
        for (std::size_t i = 0; i < floats_.size(); ++i) {
            for (std::size_t j = i + 1; j < std::min(floats_.size(), i + 4); ++j) {
                for (const auto& [first, second] :
                     {std::pair(-1, 1), std::pair(1, -1), std::pair(1, 1), std::pair(-1, -1)}) {
                    if (take_if_better(
                            best, moved(moved(best, floats_[i], first * step), floats_[j], second * step)))
                        return true;
                }
            }
        }
        return false;
    }

    /// Whole numbers come last, since each of their values may need a build.
    void descend(Setting& best, double step) {
        while (walk(best, floats_, step) || walk(best, integers_, step)) continue;
    }

    void refine(Setting& best, std::initializer_list<double> steps) {
        for (const double step : steps) {
            while (walk(best, floats_, step) || step_diagonally(best, step)) continue;
        }
    }

    /// A start on a plateau has no slope to follow.
    void scan_floats(Setting& best) {
        for (const Axis axis : floats_) {
            Setting other = best;
            for (const double place : {0.1, 0.3, 0.5, 0.7, 0.9}) {
                other[axis] = slider_value(parameters_[axis.parameter], place);
                take_if_better(best, other);
            }
        }
    }

    /// Of many combinations, the best eight after each parameter.
    std::vector<Setting> combinations_of_choices(const Setting& start) {
        std::vector<Setting> all{start};
        for (const Axis axis : choices_) {
            const auto last = static_cast<int>(slider_range(parameters_[axis.parameter]).max);
            for (Setting other : std::vector(all)) {
                const double own = other[axis];
                for (int choice = 0; choice <= last; ++choice) {
                    other[axis] = choice;
                    if (choice != own) all.push_back(judged(other));
                }
            }
            keep_best(all, 8);
        }
        return all;
    }

    static void keep_best(std::vector<Setting>& all, std::size_t count) {
        std::ranges::stable_sort(all,
                                 [](const Setting& a, const Setting& b) { return a.merit.beats(b.merit); });
        all.resize(std::min(all.size(), count));
    }

    bool refit_neighbour(Setting& best) {
        for (const Axis axis : floats_.empty() ? std::vector<Axis>() : integers_) {
            for (const double way : {-1e-9, 1e-9}) {
                Setting other = judged(moved(best, axis, way));
                if (other.merit.excess > best.merit.excess) continue;
                for (const double step : {0.02, 0.01}) walk(other, floats_, step);
                if (take_if_better(best, other)) return true;
            }
        }
        return false;
    }

    void search(const std::vector<Value>& values) {
        std::vector<Setting> rivals = combinations_of_choices(judged({values}));
        for (Setting& rival : rivals) scan_floats(rival);
        for (const auto& [step, kept] : {std::pair(0.1, 4), std::pair(0.05, 2), std::pair(0.025, 1)}) {
            for (Setting& rival : rivals) descend(rival, step);
            keep_best(rivals, kept);
        }
        Setting& best = rivals.front();
        do {
            refine(best, {0.02, 0.01});
        } while (refit_neighbour(best));
        refine(best, {0.005, 0.0025});
    }

    const std::vector<Parameter>& parameters_;
    const MeritLookup& tried_;
    double margin_;
    std::vector<Axis> floats_;
    std::vector<Axis> integers_;
    std::vector<Axis> choices_;
};

}  // namespace

bool is_searchable(const Parameter& parameter) {
    return parameter.is_numeric() && parameter.counter == Counter::None;
}

std::optional<std::vector<Value>> next_settings(const Stage& start, const std::set<std::string>& fixed,
                                                const MeritLookup& tried, double margin) {
    return ParameterSearch(start, fixed, tried, margin).wanted;
}

}  // namespace klens
