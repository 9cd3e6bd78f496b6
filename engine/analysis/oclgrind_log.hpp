#pragma once

#include <set>

#include "analysis/checks.hpp"

namespace klens {

/// Turns what Oclgrind prints into sentences: one for each kind of fault at each place.
class OclgrindLog {
public:
    /// `source` has #line directives.
    explicit OclgrindLog(std::string source) : source_(std::move(source)) {}

    void add(std::string_view line);

    /// Includes one for each kind that did not occur, if the run was `complete`.
    [[nodiscard]] std::vector<Finding> findings(bool complete) const;
    /// Whether it met something that it cannot simulate.
    [[nodiscard]] bool gave_up() const { return gave_up_; }

private:
    struct Report {
        Check check;
        std::string what;
        std::set<std::pair<std::string, long>> places;
    };

    std::string source_;
    std::vector<Report> reports_;
    bool in_report_ = false;
    bool gave_up_ = false;
};

}  // namespace klens
