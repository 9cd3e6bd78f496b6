#pragma once

#include "analysis/checks.hpp"
#include "image/rect.hpp"
#include "syntax/instrumentation.hpp"

// What the debugger is asked, and what it finds, as plain data.
namespace klens::debug {

inline constexpr std::size_t most_steps = 100'000;

struct Pixel {
    int x = 0;
    int y = 0;

    bool operator==(const Pixel&) const = default;
};

struct Question {
    std::optional<Pixel> at;  ///< Trace the work-items that write it.
    /// Its line's file may be the end of a path, or empty for the kernel's own.
    std::optional<Instrumentation> picture;
    bool faults = false;
    std::string pass;  ///< NAME or NAME[N]. Empty: each pass, at its last turn.
    /// The plain kernels have run to their end with these settings. Otherwise none is launched that a
    /// guarded run has found to stray or spin.
    bool trusted = false;
    /// If it is set, the search for faults ends after this long, or at the first that could end a kernel.
    std::optional<Milliseconds> patience;

    bool operator==(const Question&) const = default;
};

/// What a line has given to a name.
struct Value {
    std::string name;
    Record record;  ///< Its offsets mean nothing.
    std::vector<double> numbers;
    std::string array;  ///< For a pointer: what it points into. Its number is then the index.
    bool is_lane = false;

    /// For example "0.5", "(1, 2)" or "{low 0, high 1}".
    [[nodiscard]] std::string text(bool rounded = false) const;
    /// Red, green and blue, from 0 to 1, if it looks like a colour.
    [[nodiscard]] std::optional<std::array<double, 3>> colour() const;
};

/// A line, as it ran once.
struct Step {
    SourceLine place;
    int last_line = 0;
    std::string function;
    std::vector<Value> values;
    bool other_pixel = false;  ///< It is in a turn of a loop that writes other pixels, and not this one.
};

struct Read {
    std::size_t picture = 0;  ///< In Trace::pictures.
    Rect pixels;
    std::size_t step = 0;
};

struct NamedPicture {
    std::string name;
    Size size;
};

/// One work-item's way through one launch.
struct Trace {
    std::string pass;
    Pixel pixel;                         ///< In that pass's own output.
    std::vector<std::size_t> work_item;  ///< Empty if none writes the pixel.
    std::optional<int> lane;
    std::vector<Step> steps;
    std::optional<std::size_t> writing_step;
    std::vector<NamedPicture> pictures;
    std::vector<Read> reads;
    bool cut_short = false;
};

struct Fault {
    Check check = Check::Access;
    SourceLine place;
    std::string pass;
    std::string sentence;      ///< With the line's text under it.
    bool ends_kernel = false;  ///< The plain kernel may crash or hang of it.
};

/// The first value in which two traces differ.
struct Parting {
    SourceLine place;
    std::string sentence;
};

struct Answer {
    std::vector<Trace> traces;
    std::shared_ptr<const Image> picture;  ///< Of floats. It is transparent where there is no value.
    std::vector<Fault> faults;
    std::optional<Parting> parting;
    /// Set if the instrumented kernel's results are not the plain one's. It is a share of white, in pictures.
    std::optional<double> largest_change;
    std::vector<std::string> notes;  ///< On that, and on what was cut short.

    /// Unless one of its kind is known on its line.
    void add(Fault fault);
    void note(std::string sentence);
};

/// A crash's or a timeout's message. Any faults that may have caused it take the place of its advice.
std::string with_causes(const std::string& message, const Answer& answer);

/// For example "(3, 7)".
std::string place_text(std::span<const std::size_t> place);
/// With as many digits as tell it from its neighbours of that type.
std::string number_text(double number, NumberType type);

/// `other` names the second, as in "on the other device". Sets the first's `parting`, or notes that there is
/// none.
void compare_traces(Answer& first, const Answer& second, std::string_view other);

}  // namespace klens::debug
