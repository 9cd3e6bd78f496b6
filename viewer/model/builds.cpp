#include "model/builds.hpp"

#include <fmt/format.h>

#include "graph/wiring.hpp"
#include "model/panes.hpp"
#include "plan/evaluation.hpp"

namespace klens {
namespace {

bool same_file(const Filter& a, const Filter& b) {
    return a.file && a.file == b.file && a.kernel == b.kernel;
}

/// `builds` has the newest first.
std::optional<std::size_t> baseline_among(const Model& model, std::span<const std::size_t> builds) {
    if (builds.size() < 2) return std::nullopt;
    const auto pinned = std::ranges::find_if(builds.subspan(1),
                                             [&](std::size_t i) { return model.results.builds[i].pinned; });
    return pinned != builds.end() ? *pinned : builds[1];
}

/// `builds` has the newest first.
void forget_old(Model& model, std::span<const std::size_t> builds) {
    constexpr std::size_t most_kept = 100;
    for (const std::size_t i : builds.subspan(std::min(builds.size(), most_kept))) {
        const Side side{Side::Kind::Build, i};
        Build& build = model.results.builds[i];
        if (!build.pinned && std::ranges::count(model.view.sides, side) == 0 &&
            model.view.scoring.reference != side)
            build = {.number = build.number};
    }
}

}  // namespace

std::vector<std::size_t> builds_of(const Model& model, const Filter& filter) {
    std::vector<std::size_t> found;
    for (std::size_t i = model.results.builds.size(); i-- > 0;) {
        const std::shared_ptr<const Filter>& own = model.results.builds[i].filter;
        if (own && same_file(*own, filter)) found.push_back(i);
    }
    return found;
}

void note_builds(Model& model, const std::vector<std::shared_ptr<const Filter>>& ran) {
    for (const Chain& chain : model.document.chains) {
        for (const Stage& stage : chain) {
            const auto has_same_source = [&](const auto& filter) {
                return filter->source_digest == stage.filter->source_digest;
            };
            if (stage.filter->is_built_in() || std::ranges::none_of(ran, has_same_source)) continue;
            const std::vector<std::size_t> earlier = builds_of(model, *stage.filter);
            std::vector<Build>& builds = model.results.builds;
            if (!earlier.empty() && has_same_source(builds[earlier[0]].filter)) continue;
            builds.push_back({stage.filter, earlier.empty() ? 1 : builds[earlier[0]].number + 1});
            forget_old(model, builds_of(model, *stage.filter));
        }
    }
}

void toggle_pin(Model& model, std::size_t build) {
    for (const std::size_t i : builds_of(model, *model.results.builds.at(build).filter))
        model.results.builds[i].pinned = i == build && !model.results.builds[i].pinned;
}

std::optional<PendingVerdict> next_pending_verdict(const Model& model) {
    // A kernel that has just crashed or hung would do so again.
    if (!model.results.frame || model.results.frame->interrupted) return std::nullopt;
    for (const std::size_t which : {model.view.edited, 1 - model.view.edited}) {
        const View view =
            view_of({model.document.picture, model.document.chains.at(which), std::nullopt, which});
        const Chain& chain = view.chain;
        for (auto stage = chain.begin(); stage != chain.end(); ++stage) {
            const std::vector<std::size_t> builds = builds_of(model, *stage->filter);
            const std::optional<std::size_t> against = baseline_among(model, builds);
            if (!against) continue;
            const Build& newest = model.results.builds[builds[0]];
            if (newest.against == against || newest.filter->source_digest != stage->filter->source_digest)
                continue;
            const Size size = model.document.picture.image->size();
            const Stage baseline = stage->with_filter(model.results.builds[*against].filter);
            return PendingVerdict{
                builds[0],
                *against,
                {model.document.picture.image, {chain.begin(), stage}, baseline, *stage, view.moment},
                std::ranges::count(model.results.frame->unfinished, baseline) != 0,
                fmt::format("{} at {}x{} on {}", chain_summary({*stage}), size.width, size.height,
                            model.results.frame->link.device.name)};
        }
    }
    return std::nullopt;
}

std::optional<CodeSubject> code_subject(const Model& model) {
    const Stage* stage = model.selected_stage();
    if (stage == nullptr || model.has_failed(*stage) || !model.is_linked()) return std::nullopt;
    CodeSubject subject{*stage, {}, {}, model.results.frame->link.device.index};
    subject.stage.bypassed = false;
    subject.stage.labels.clear();
    subject.stage.wires.clear();
    subject.stage.shown.reset();
    if (const auto against = baseline_among(model, builds_of(model, *stage->filter)))
        subject.earlier = subject.stage.with_filter(model.results.builds[*against].filter);
    const Image& picture = *model.document.picture.image;
    try {
        subject.input =
            result_shape(showing(runnable(model.chain()),
                                 find_source(model.chain(), model.view.selection.stage).value_or(Outlet{})),
                         {picture.size(), picture.depth()}, Form::Gpu);
    } catch (const Error&) {
        return std::nullopt;  // The picture area reports it.
    }
    return subject;
}

Chain chain_with_build(const Model& model, std::size_t build) {
    const std::shared_ptr<const Filter>& filter = model.results.builds.at(build).filter;
    Chain chain = model.chain();
    bool used = false;
    for (Stage& stage : chain) {
        if (!same_file(*stage.filter, *filter)) continue;
        stage = stage.with_filter(filter);
        stage.bypassed = false;
        used = true;
    }
    return used ? applied_stages(chain) : Chain{Stage(filter)};
}

std::string verdict_text(const Model& model, std::size_t build) {
    const Build& newer = model.results.builds.at(build);
    const std::vector<std::size_t> builds = builds_of(model, *newer.filter);
    if (newer.number == 1) return "the first; each save is measured against the one before";
    if (build == builds[0] && newer.against != baseline_among(model, builds)) return "being measured...";
    if (!newer.against) return "replaced before it was measured";
    const int other = model.results.builds[*newer.against].number;
    return fmt::format("against build {}: {}", other, newer.verdict ? newer.verdict->text() : newer.failure);
}

}  // namespace klens
