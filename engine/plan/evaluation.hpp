#pragma once

#include "graph/chain.hpp"
#include "plan/layout.hpp"

// What follows from a filter's formulas, for one stage's settings and input.
namespace klens {

/// The picture that an input reads.
struct PictureSource {
    std::optional<std::size_t>
        writer;            ///< In Evaluation::passes. If it is unset, no pass has written the picture,
    std::size_t pass = 0;  ///< and the argument below is the input that says what it is instead.
    std::size_t argument = 0;

    bool operator==(const PictureSource&) const = default;
};

/// One launch of a pass.
struct ActivePass {
    std::size_t index = 0;  ///< In Filter::passes.
    Size size;
    std::optional<int> turn;  ///< Of the innermost loop around it.
    std::optional<int> level;
    bool makes_gray = false;
    std::vector<PictureSource> sources;  ///< By argument. For an output, what it would start as.

    /// With its level, as in "shrink[2]".
    [[nodiscard]] std::string name(const Filter& filter) const;
    /// Whether `text` is `own`, alone or with this launch's level or else its turn in brackets.
    [[nodiscard]] bool is_named(std::string_view text, const std::string& own) const;
    /// `turn` and `level`, if it has them.
    [[nodiscard]] Formula::Variables facts() const;
    bool operator==(const ActivePass&) const = default;
};

struct Evaluation {
    Shape input;
    Formula::Variables variables;            ///< All that the formulas may use, the derived values included.
    std::vector<ActivePass> passes;          ///< Those that run.
    std::optional<std::size_t> result_pass;  ///< The last of those that writes a picture, if any.
    Shape result;
    bool keeps_gray = false;
    std::map<std::string, PictureSource> pictures;  ///< What each name stands for in the end.
};

/// Throws Error, naming the filter, if it has a fault, a formula fails, a size is out of bounds, or the last
/// pass to run has no output. An `opaque` input may get other passes, but gets the same shape of result.
Evaluation evaluate_stage(const Stage& stage, Shape input, Form form, bool opaque = false);

/// What `chain` makes of such a picture. Throws likewise.
Shape result_shape(const Chain& chain, Shape input, Form form);

/// The entries of a buffer, a local array or a table along each axis. Throws Error.
std::vector<std::size_t> evaluate_lengths(const std::string& name, const std::vector<Formula>& lengths,
                                          const Formula::Variables& variables);
std::size_t product_of(std::span<const std::size_t> lengths);

/// Throws Error.
std::vector<double> table_entries(const Argument& argument, const Formula::Variables& variables);

/// Of @size. Throws Error.
Size evaluate_size(const FormulaPair& size, const Formula::Variables& variables);
/// Of @item or @group. Throws Error.
Size evaluate_shape(const FormulaPair& shape, const Formula::Variables& variables);

/// What the pass's formulas may use: the stage's variables, and the numbers that only this launch knows.
/// `facts` are those of its pictures. Throws Error.
Formula::Variables launch_variables(const Pass& pass, const Stage& stage, const Evaluation& evaluation,
                                    Formula::Variables facts);

/// All components of an argument that gets numbers. `variables` are its launch's. Throws Error.
std::vector<double> argument_numbers(const Argument& argument, const Stage& stage,
                                     const Formula::Variables& variables);

}  // namespace klens
