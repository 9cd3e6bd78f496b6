#include "plan/unrolling.hpp"

#include <fmt/format.h>

namespace klens {
namespace {

/// Enough to bring any picture down to one pixel.
constexpr int most_levels = 30;

Size at_level(Size size, int level) {
    const std::size_t scale = std::size_t{1} << static_cast<unsigned>(level);
    return {static_cast<int>(divide_up(size.width, scale)), static_cast<int>(divide_up(size.height, scale))};
}

/// After each turn, the input reads what went to the output.
struct Swap {
    std::size_t input = 0;  ///< An argument of the loop's first pass.
    std::string output;
};

/// The last pass's outputs go to the first one's inputs, apart from those that the loop passes on by name.
std::vector<Swap> swaps_of(const Filter& filter, const Loop& loop) {
    const auto run = std::span(filter.passes).subspan(loop.first, loop.last.value() + 1 - loop.first);
    const auto is_named = [&](const std::string& name, bool as_output) {
        return std::ranges::any_of(run, [&](const Pass& pass) {
            return std::ranges::any_of(pass.arguments, [&](const Argument& a) {
                const auto* picture = a.as<gets::Picture>();
                return picture != nullptr && picture->name == name &&
                       (as_output ? picture->is_output
                                  : picture->in_place || (!picture->is_output && !picture->level));
            });
        });
    };
    std::vector<Swap> swaps;
    for (std::size_t i = 0; i < run.front().arguments.size(); ++i) {
        const Argument& input = run.front().arguments[i];
        if (input.is_input() && !input.parameter() && !input.as<gets::Picture>()->level &&
            !is_named(input.memory_name(), true))
            swaps.push_back({i});
    }
    std::vector<const Argument*> outputs;
    for (const Argument& output : run.back().arguments) {
        if (output.is_output() && !is_named(output.memory_name(), false)) outputs.push_back(&output);
    }
    // If they do not pair off, only the result is swapped.
    if (outputs.size() != swaps.size()) {
        std::erase_if(outputs, [&](const Argument* output) { return output != run.back().result(); });
        swaps.resize(std::min(outputs.size(), swaps.size()));
    }
    for (std::size_t i = 0; i < swaps.size(); ++i) swaps[i].output = outputs[i]->memory_name();
    return swaps;
}

class Unroller {
public:
    Unroller(const Filter& filter, const Formula::Variables& variables, Size input)
        : filter_(filter), variables_(variables), input_(input) {}

    void run(Evaluation& evaluation) {
        add_range(0, filter_.passes.size(), 0, {});
        evaluation.passes = std::move(launches_);
        evaluation.pictures = std::move(latest_);
    }

private:
    /// `loop` is the first in Filter::loops that may start here. `place` has the turn and the level.
    void add_range(std::size_t first, std::size_t end, std::size_t loop, const ActivePass& place) {
        while (first < end) {
            while (loop < filter_.loops.size() && filter_.loops[loop].first < first) ++loop;
            if (loop < filter_.loops.size() && filter_.loops[loop].first == first) {
                add_loop(loop, place);
                first = filter_.loops[loop].last.value() + 1;
            } else {
                add_pass(first++, place);
            }
        }
    }

    void add_loop(std::size_t index, ActivePass place) {
        const Loop& loop = filter_.loops[index];
        const int count = count_of(loop, place);
        const std::vector<Swap> swaps = swaps_of(filter_, loop);
        const auto input_name = [&](const Swap& swap) {
            return filter_.passes[loop.first].arguments[swap.input].memory_name();
        };
        const std::map<std::string, PictureSource> before = latest_;
        for (const Swap& swap : swaps) {
            // So the output stands for the input after no turn, and at a pyramid's base.
            const PictureSource start = latest(loop.first, swap.input);
            latest_[swap.output] = start;
            if (loop.kind == Loop::Kind::Down) levels_[{swap.output, 0}] = start;
        }
        for (int turn = 0; turn < count; ++turn) {
            if (++turns_ > 10 * most_launches) throw too_many();
            place.turn = turn;
            if (loop.kind != Loop::Kind::Repeat)
                place.level = loop.kind == Loop::Kind::Down ? turn + 1 : count - 1 - turn;
            add_range(loop.first, loop.last.value() + 1, index + 1, place);
            for (const Swap& swap : swaps) latest_[input_name(swap)] = latest_.at(swap.output);
        }
        for (const Swap& swap : swaps) {
            latest_.erase(input_name(swap));
            if (const auto old = before.find(input_name(swap)); old != before.end()) latest_.insert(*old);
        }
    }

    [[nodiscard]] int count_of(const Loop& loop, const ActivePass& place) const {
        const double count = evaluate(loop.count, place);
        const double most =
            loop.kind == Loop::Kind::Repeat ? static_cast<double>(most_launches) : most_levels;
        if (count < 0 || count > most)
            throw Error(fmt::format(
                "{} can run over 0 to {} {}, but '{}' gives {}", filter_.passes[loop.first].name, most,
                loop.kind == Loop::Kind::Repeat ? "turns" : "levels", loop.count.text(), count));
        return static_cast<int>(count);
    }

    void add_pass(std::size_t index, ActivePass launch) {
        const Pass& pass = filter_.passes[index];
        if (pass.when && evaluate(*pass.when, launch) == 0) return;
        if (launches_.size() == most_launches) throw too_many();
        launch.index = index;
        launch.size = input_;
        if (pass.size) launch.size = evaluate_size(*pass.size, launch.turn ? with_facts(launch) : variables_);
        launch.size = at_level(launch.size, launch.level.value_or(0));
        for (std::size_t i = 0; i < pass.arguments.size(); ++i)
            launch.sources.push_back(source_for(launch, i));
        for (std::size_t i = 0; i < pass.arguments.size(); ++i) {
            if (!pass.arguments[i].is_output()) continue;
            const std::string name = pass.arguments[i].memory_name();
            latest_[name] = levels_[{name, launch.level.value_or(0)}] = {launches_.size(), index, i};
        }
        launches_.push_back(std::move(launch));
    }

    [[nodiscard]] PictureSource source_for(const ActivePass& launch, std::size_t index) const {
        const Argument& argument = filter_.passes[launch.index].arguments[index];
        const auto* picture = argument.as<gets::Picture>();
        const PictureSource unwritten{std::nullopt, launch.index, index};
        if (picture == nullptr || picture->parameter) return unwritten;
        if (!picture->level) return latest(launch.index, index);
        const double level = evaluate(*picture->level, launch);
        const auto found =
            levels_.find({picture->name, static_cast<int>(std::clamp(level, -1.0, most_levels + 1.0))});
        if (found != levels_.end()) return found->second;
        if (level == 0) return unwritten;
        throw Error(fmt::format("'{}' of {} reads level {} of '{}', which no pass has written", argument.name,
                                launch.name(filter_), level, picture->name));
    }

    [[nodiscard]] PictureSource latest(std::size_t pass, std::size_t argument) const {
        const auto found = latest_.find(filter_.passes[pass].arguments[argument].memory_name());
        return found != latest_.end() ? found->second : PictureSource{std::nullopt, pass, argument};
    }

    /// A setting's name wins over a loop's.
    [[nodiscard]] Formula::Variables with_facts(const ActivePass& place) const {
        Formula::Variables all = variables_;
        all.merge(place.facts());
        return all;
    }

    [[nodiscard]] double evaluate(const Formula& formula, const ActivePass& place) const {
        return place.turn ? formula(with_facts(place)) : formula(variables_);
    }

    static Error too_many() {
        return Error{fmt::format("with these settings its loops come to over {} launches", most_launches)};
    }

    const Filter& filter_;
    const Formula::Variables& variables_;
    Size input_;
    std::vector<ActivePass> launches_;
    std::size_t turns_ = 0;
    std::map<std::string, PictureSource> latest_;
    std::map<std::pair<std::string, int>, PictureSource> levels_;
};

}  // namespace

void unroll_passes(const Filter& filter, Evaluation& evaluation) {
    Unroller(filter, evaluation.variables, evaluation.input.size).run(evaluation);
}

}  // namespace klens
