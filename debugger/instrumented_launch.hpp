#pragma once

#include "debugger/answer.hpp"
#include "debugger/device_protocol.hpp"
#include "debugger/programs.hpp"

namespace klens::debug {

/// A subject's launch, with an instrumented program in place of its own. Any of its work-groups can run
/// alone, so a whole run goes in slices, and can be given up. Its calls throw Error or cl::Error.
class InstrumentedLaunch {
public:
    InstrumentedLaunch(Context context, const Subject& subject, std::shared_ptr<InstrumentedProgram> program);

    /// `goes_on` is asked after each slice, with its first work-group and their count. Returns the share that
    /// has run, which is also less than 1 once a loop has been given up.
    double run_all(const std::function<bool(std::size_t first, std::size_t count)>& goes_on);
    /// Only that work-item's group. With `traced`, it writes the log.
    void run_around(std::uint32_t item, bool traced);

    /// Likewise. If it logs much, and writes other pixels in other turns of a loop, those are left out; it
    /// returns whether they are.
    bool run_traced(std::uint32_t item, Pixel pixel);

    /// These three are of the last run. The events point into this.
    [[nodiscard]] std::vector<Event> log();
    [[nodiscard]] bool log_is_full() const { return control_.log_is_full != 0; }
    /// Each site that had a fault, after the first work-item to meet it.
    [[nodiscard]] std::set<std::pair<std::uint32_t, std::uint32_t>> faulty_sites() const;
    void read_map(std::size_t first_word, std::span<std::byte> into) const;

    /// Of the picture that the map is about.
    [[nodiscard]] Size size() const {
        return {static_cast<int>(control_.width), static_cast<int>(control_.height)};
    }
    [[nodiscard]] const InstrumentedSource& source() const { return program_->source; }
    [[nodiscard]] const Subject& subject() const { return subject_; }
    [[nodiscard]] const Extent& group() const { return group_; }
    /// Its global ID, along the launch's axes.
    [[nodiscard]] std::vector<std::size_t> place_of(std::uint32_t item) const;
    /// Likewise, for the work-group of that number.
    [[nodiscard]] Extent group_at(std::size_t number) const;

private:
    void choose_group();
    void describe_picture();
    void describe_arguments();
    void begin(std::uint32_t traced);
    void run_groups(const Extent& first, const Extent& count);

    Context context_;
    const Subject& subject_;
    std::shared_ptr<InstrumentedProgram> program_;
    Extent group_{1, 1, 1};
    Extent groups_{1, 1, 1};
    Control control_;
    std::vector<std::uint32_t> spans_;
    std::vector<std::uint32_t> first_items_;  ///< By site.
    std::size_t most_groups_ = SIZE_MAX;      ///< That the map has room for.
    cl::Buffer control_buffer_;
    cl::Buffer log_buffer_;
    cl::Buffer map_;
    std::string log_;
};

/// trace.cpp. From the log of `trace`'s work-item.
void read_trace(InstrumentedLaunch& launch, Trace& trace);
/// With only that lane of what is in lanes.
Value value_from(std::string name, const Record& record, std::string_view bytes, std::optional<int> lane);

// faults.cpp

/// Those of the last run. It runs the first work-item of each again, for the details.
std::vector<Fault> describe_faults(InstrumentedLaunch& launch);
/// After a slice of a run that counts arrivals.
std::optional<Fault> divergent_barrier(const InstrumentedLaunch& launch, std::size_t first,
                                       std::size_t count);

}  // namespace klens::debug
