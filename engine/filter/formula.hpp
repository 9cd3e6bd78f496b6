#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace klens {

/// An arithmetic expression from a filter's comments, evaluated on the host in double precision.
/// Copies share the compiled form and may be used from any thread.
class Formula {
public:
    using Variables = std::map<std::string, double, std::less<>>;

    /// Throws Error if `text` is malformed.
    explicit Formula(const std::string& text);

    /// The variables that the text uses.
    [[nodiscard]] std::vector<std::string> names() const;
    [[nodiscard]] const std::string& text() const;

    /// Throws Error if a variable is missing, or the result is not finite.
    double operator()(const Variables& variables) const;

private:
    struct Compiled;
    std::shared_ptr<Compiled> compiled_;
};

}  // namespace klens
