#include "pipeline/tuning_book.hpp"

#include <fmt/format.h>

#include "filter/reading.hpp"
#include "support/json.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

constexpr std::string_view tuning_format = "klens-tuning";
constexpr int tuning_version = 1;

/// As opposed to gone, or written by a later version.
bool is_damaged(const std::filesystem::path& file) {
    try {
        return !Json::accept(read_file(file, max_text_bytes));
    } catch (const Error&) {
        return false;
    }
}

/// Nothing if it cannot be used: the filter then runs as written.
std::optional<Tuning> read_tuning(const std::filesystem::path& file) {
    try {
        const Json json = read_versioned_json(file, tuning_format, tuning_version);
        Tuning tuning{.constants = json.at("constants").get<std::map<std::string, int>>()};
        for (const auto& group : json.at("groups").items()) {
            const auto [width, height] = group.value().get<std::array<int, 2>>();
            if (width < 1 || height < 1) return std::nullopt;
            tuning.groups[group.key()] = {width, height};
        }
        return tuning;
    } catch (const std::exception&) {
        if (is_damaged(file)) set_aside(file);
        return std::nullopt;
    }
}

}  // namespace

Json tuning_to_json(const Tuning& tuning) {
    Json groups = Json::object();
    for (const auto& [kernel, shape] : tuning.groups) groups[kernel] = {shape.width, shape.height};
    return {{"constants", tuning.constants}, {"groups", groups}};
}

std::filesystem::path TuningBook::file_for(const Filter& filter) const {
    const std::string key =
        fmt::format("{}\n{}\n{}", context_.device.identity,
                    form_names.at(static_cast<std::size_t>(context_.form())), filter.source_digest);
    return context_.options.tuning_directory.value() / (digest(key) + ".json");
}

std::optional<Tuning> TuningBook::remembered(const Filter& filter) {
    if (!context_.options.tuning_directory) return std::nullopt;
    Entry& entry = entries_[filter.source_digest];
    if (entry.file.empty()) entry.file = file_for(filter);
    // Asked each time, since another pipeline or process may have tuned it meanwhile.
    std::error_code missing;
    const auto written = std::filesystem::last_write_time(entry.file, missing);
    if (missing) return std::nullopt;
    if (std::exchange(entry.written, written) != written) entry.tuning = read_tuning(entry.file);
    return entry.tuning;
}

void TuningBook::apply(Stage& stage) {
    constexpr std::size_t most_kept = 64;
    if (!stage.tuning) stage.tuning = remembered(*stage.filter);
    if (!stage.tuning || stage.tuning->constants.empty()) return;
    if (edited_.size() > most_kept) edited_.clear();
    auto& edited = edited_[stage.filter->source_digest + Tuning{stage.tuning->constants}.text()];
    if (!edited) edited = std::make_shared<Filter>(with_constants(*stage.filter, stage.tuning->constants));
    const Tuning tuning = *stage.tuning;
    stage = stage.with_filter(edited);
    stage.tuning = tuning;
}

std::filesystem::path TuningBook::remember(const Filter& filter, const Tuning& tuning) const {
    if (!context_.options.tuning_directory)
        throw Error("there is no folder to keep the tuning in; set HOME or XDG_CONFIG_HOME");
    Json json{{"format", tuning_format},
              {"version", tuning_version},
              {"filter", filter.name},
              {"device", context_.device.name}};
    json.update(tuning_to_json(tuning));
    std::error_code reported_by_the_write;
    std::filesystem::create_directories(*context_.options.tuning_directory, reported_by_the_write);
    write_file(file_for(filter), json_text(json));
    return file_for(filter);
}

bool TuningBook::forget(const Filter& filter) const {
    return context_.options.tuning_directory && std::filesystem::remove(file_for(filter));
}

}  // namespace klens
