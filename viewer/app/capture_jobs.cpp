#include "app/capture_jobs.hpp"

#include <fmt/format.h>

#include "app/debug_jobs.hpp"
#include "filter/library.hpp"
#include "model/edits.hpp"
#include "replay/extraction.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

constexpr std::size_t most_replayed_bytes = std::size_t{1} << 30U;
constexpr std::size_t most_cards = 2000;

std::size_t bytes_in(const capture::Outcome& outcome) {
    std::size_t sum = 0;
    for (const capture::Contents* contents : {&outcome.before, &outcome.after}) {
        for (const std::string& bytes : *contents) sum += bytes.size();
    }
    return sum;
}

}  // namespace

CaptureJobs::CaptureJobs(Model& model, CallbackQueue& callbacks, request::Configure configuration)
    : model_(model),
      view_(model.captured),
      callbacks_(callbacks),
      signatures_(*view_->recording),
      replay_signatures_(*view_->recording),
      replays_(std::move(configuration)) {}

void CaptureJobs::post(Callback callback) {
    callbacks_.post([alive = std::weak_ptr(alive_), callback = std::move(callback)] {
        if (!alive.expired()) callback();
    });
}

void CaptureJobs::in_background(std::function<Callback()> work) {
    is_painting_ = true;
    painting_ = std::async(std::launch::async, [this, work = std::move(work)] {
        Callback outcome;
        try {
            outcome = work();
        } catch (const std::exception& error) {
            outcome = [this, cause = describe(error)] { model_.view.notice = {capitalised(cause), true}; };
        }
        post([this, outcome = std::move(outcome)] {
            is_painting_ = false;
            outcome();
        });
    });
}

void CaptureJobs::poll() {
    if (view_->recording->launches.empty()) return;
    poll_replay();
    if (!is_painting_ && std::exchange(view_->wants_export, false)) export_launch();
    if (!is_painting_) poll_pictures();
    view_->wanted_cards.clear();
}

bool CaptureJobs::poll_contents(const LaunchCard& card) {
    CaptureView& view = *view_;
    if (!card.main_argument) return false;
    const bool has_argument = view.argument && view.launch().memory(*view.argument) != nullptr;
    ContentsRecipe recipe{card.recipe, has_argument ? *view.argument : *card.main_argument, view.contents};
    const bool differs = card.recipe.replayed && !card.recipe.replayed->outcome.mismatches.empty();
    if (model_.view.display.flipped) recipe.view = differs ? ContentsView::Recorded : ContentsView::Before;
    const bool is_at_hand = !card.recipe.replayed || card.recipe.replayed->has_contents;
    if (failed_contents_ == recipe) view.shown.reset();
    if (!is_at_hand || (view.shown && view.shown->recipe == recipe) || failed_contents_ == recipe)
        return false;
    failed_contents_ = recipe;
    in_background([this, recipe, info = card.arguments[recipe.argument]]() -> Callback {
        return [this, made = std::make_shared<const ShownContents>(
                          make_contents(recipe, info, *view_->recording))] {
            failed_contents_.reset();
            view_->shown = made;
        };
    });
    return true;
}

void CaptureJobs::poll_pictures() {
    CaptureView& view = *view_;
    const auto is_current = [&](std::size_t launch) {
        return view.card_of(launch) != nullptr && view.card_of(launch)->recipe == view.recipe_for(launch);
    };
    std::vector<CardRecipe> recipes;
    if (!is_current(view.selected)) {
        recipes = {view.recipe_for(view.selected)};
    } else if (poll_contents(view.cards[view.selected])) {
        return;
    }
    for (const std::size_t launch : recipes.empty() ? view.wanted_cards : std::vector<std::size_t>()) {
        if (!is_current(launch)) recipes.push_back(view.recipe_for(launch));
    }
    if (recipes.empty()) return;
    if (view.cards.size() > most_cards)
        std::erase_if(view.cards, [&](const auto& entry) {
            return entry.first != view.selected && std::ranges::count(view.wanted_cards, entry.first) == 0 &&
                   (!entry.second.recipe.replayed || entry.second.recipe.replayed->has_contents);
        });
    in_background([this, recipes]() -> Callback {
        std::vector<LaunchCard> cards;
        // The list may have been scrolled on by then.
        const Clock::time_point enough = Clock::now() + std::chrono::milliseconds(40);
        for (auto recipe = recipes.begin(); recipe != recipes.end() && Clock::now() < enough; ++recipe)
            cards.push_back(make_card(*recipe, *view_->recording, signatures_));
        return [this, cards] {
            for (const LaunchCard& card : cards) view_->cards[card.recipe.launch] = card;
        };
    });
}

void CaptureJobs::poll_replay() {
    CaptureView& view = *view_;
    if (std::exchange(view.wants_stop, false)) replays_.stop();
    const Wanted wanted{view.edits(), view.device, view.replays_all, view.reruns};
    const std::shared_ptr<const Replayed> selected = view.replay_of(view.selected);
    const bool lacks_contents = selected && !selected->has_contents && kept_launch_ != view.selected;
    if (wanted != requested_) view.verdicts.clear();
    if (std::exchange(requested_, wanted) != wanted || lacks_contents) return start_replay();
    if (view.replaying_since || is_asking_ || ask_debugger()) return;
    const bool has_run = selected && selected->outcome.status <= capture::Outcome::Status::Differs;
    if (has_run && selected->outcome.edited && view.fault.empty() && !view.verdicts.contains(view.selected))
        start_comparison();
}

void CaptureJobs::start_replay() {
    CaptureView& view = *view_;
    view.replaying_since = Clock::now();
    view.replayed_up_to = 0;
    view.has_lost_kernel = false;
    kept_launch_ = view.selected;
    is_asking_ = false;
    failed_edit_.clear();
    const int generation = ++generation_;
    const auto take = [this, generation, kept = kept_launch_, layouts = view.layouts,
                       held = std::size_t{0}](const capture::Outcome& outcome) mutable {
        const auto replayed = std::make_shared<Replayed>(Replayed{outcome, true, generation});
        std::optional<LaunchCard> card;
        if ((held += bytes_in(outcome)) > most_replayed_bytes && outcome.launch != kept &&
            bytes_in(outcome) != 0) {
            card = make_card({outcome.launch, replayed, layouts}, *view_->recording, replay_signatures_);
            replayed->outcome.before = replayed->outcome.after = capture::Contents();
            replayed->has_contents = false;
        }
        post([this, replayed, card] {
            take_outcome(replayed);
            if (card) view_->cards[card->recipe.launch] = *card;
        });
    };
    replays_.submit({request::Replay{{view.path, view.device}, {view.edits(), {}, !view.replays_all, true}},
                     take, [this, generation](const Message& reply) {
                         post([this, generation, reply] {
                             if (generation == generation_) end_replay(reply);
                         });
                     }});
}

/// An older replay's outcomes serve too, so that a slider shows its effect while it is being dragged.
void CaptureJobs::take_outcome(const std::shared_ptr<const Replayed>& replayed) {
    const capture::Outcome& outcome = replayed->outcome;
    view_->replayed_up_to = outcome.launch;
    if (outcome.status != capture::Outcome::Status::Failed || !outcome.edited) {
        view_->replayed[outcome.launch] = replayed;
    } else if (replayed->generation == generation_ && failed_edit_.empty()) {
        failed_edit_ = view_->failure_text(outcome);
    }
}

void CaptureJobs::end_replay(const Message& reply) {
    CaptureView& view = *view_;
    view.replaying_since.reset();
    view.fault = failed_edit_;
    view.has_lost_kernel =
        std::holds_alternative<Failure>(reply) && std::get<Failure>(reply).kind != Failure::Kind::Cancelled;
    if (const auto* failure = std::get_if<Failure>(&reply))
        view.fault = failure->kind == Failure::Kind::Cancelled ? "The replay was stopped"
                                                               : capitalised(failure->message);
    if (const auto* done = std::get_if<reply::Replayed>(&reply)) {
        view.replay_device = done->device;
        view.devices = done->devices;
    }
    // While an edit does not run, the last results that it gave stay.
    if (view.fault.empty())
        std::erase_if(view.replayed,
                      [&](const auto& entry) { return entry.second->generation != generation_; });
}

void CaptureJobs::start_comparison() {
    is_asking_ = true;
    const auto done = [this, generation = generation_, launch = view_->selected](const Message& reply) {
        post([this, generation, launch, reply] {
            if (generation != generation_) return;
            is_asking_ = false;
            const auto* verdict = std::get_if<reply::Text>(&reply);
            view_->verdicts[launch] = verdict != nullptr ? verdict->text : "";
        });
    };
    replays_.submit(
        {request::CompareLaunch{{view_->path, view_->device}, view_->selected, view_->edits()}, {}, done});
}

bool CaptureJobs::ask_debugger() {
    const std::optional<DebugTask> task = view_->is_shown ? next_debug_task(model_) : std::nullopt;
    if (view_->is_shown) model_.debugging.is_waiting = task.has_value();
    if (!task) return false;
    is_asking_ = true;
    const auto done = [this, generation = generation_, task = *task](const Message& reply) {
        post([this, generation, result = debug_result_from(task, reply)] {
            if (generation != generation_) return;
            is_asking_ = false;
            accept_debug_result(model_, result);
        });
    };
    replays_.submit({debug_request(model_, *task), {}, done});
    return true;
}

void CaptureJobs::export_launch() {
    const CaptureView& view = *view_;
    // It gets a new folder each time, since the last one may hold edits.
    std::filesystem::path folder = view.work_folder() / fmt::format("launch-{}", view.selected + 1);
    std::error_code ignored;
    for (int copy = 2; std::filesystem::exists(folder, ignored); ++copy)
        folder.replace_filename(fmt::format("launch-{}-{}", view.selected + 1, copy));
    model_.view.notice = {.text = "Writing " + folder.string(), .lasts = true};
    in_background([this, folder, launch = view.selected, edits = view.edits()]() -> Callback {
        const capture::Recording& recording = *view_->recording;
        const capture::ExportedLaunch exported = capture::export_launch(
            recording, launch, edits, signatures_.describe(recording.launches[launch]), folder);
        return [this, exported, picture = load_picture(exported.picture),
                filter = load_filter(exported.launch_file.string())] {
            view_->is_shown = false;
            show_picture(model_, picture);
            replace_chain(model_, {Stage(filter)});
            model_.view.notice = {"Saved " + exported.launch_file.string()};
        };
    });
}

}  // namespace klens
