#pragma once

#include "device/context.hpp"
#include "graph/chain.hpp"
#include "support/json.hpp"

namespace klens {

/// An object with "constants" and "groups".
Json tuning_to_json(const Tuning& tuning);

/// The tunings that are remembered for one device, driver and form: a file for each filter's source.
/// docs/presets.md has the format.
class TuningBook {
public:
    explicit TuningBook(Context context) : context_(std::move(context)) {}

    /// Gives the stage the remembered tuning unless it has its own, and sets those constants in its filter.
    void apply(Stage& stage);

    std::optional<Tuning> remembered(const Filter& filter);
    /// Throws Error if it cannot be written. Returns the file.
    std::filesystem::path remember(const Filter& filter, const Tuning& tuning) const;
    /// Returns whether there was one.
    bool forget(const Filter& filter) const;

private:
    struct Entry {
        std::filesystem::path file;
        std::optional<std::filesystem::file_time_type> written;
        std::optional<Tuning> tuning;
    };

    [[nodiscard]] std::filesystem::path file_for(const Filter& filter) const;

    Context context_;
    std::map<std::string, Entry> entries_;                         ///< By source.
    std::map<std::string, std::shared_ptr<const Filter>> edited_;  ///< By source and constants.
};

}  // namespace klens
