#pragma once

#include "filter/launch_context.hpp"

// The one place that guesses. It proposes what a declaration leaves out, in the same words, and says how sure
// it is. docs/other-kernels.md lists the rules.
namespace klens {

struct Proposal {
    std::string declaration;  ///< To add to what was declared.
    Provenance source = Provenance::Declared;

    void add(std::string_view more, Provenance how);
};

/// For a number with no default or formula. `argument` is the index of the argument that it is, or is part
/// of.
Proposal propose_number(const LaunchContext& launch, std::size_t argument, const Member& member);

/// Whether a pointer or an image with that declaration holds a picture.
bool holds_picture(const LaunchContext& launch, std::size_t argument, const Annotation& declared);
Proposal propose_picture(const LaunchContext& launch, std::size_t argument, const std::string& name,
                         const Annotation& declared);

Annotation annotation_of(const LaunchContext& launch, const ArgumentOutline& argument);
/// Of a picture: by its declaration, or else its use.
bool is_output(const LaunchContext& launch, std::size_t index);
std::size_t count_pictures(const LaunchContext& launch, bool outputs);

// These are in launch_heuristics.cpp.

/// The result's size, where the kernel seems to turn its picture. It comes before the arguments are bound.
Proposal propose_size(const LaunchContext& launch);

struct LaunchProposal {
    Proposal attributes;
    std::vector<std::string> reasons;  ///< Phrases that follow "it".
    Coverage coverage = Coverage::Grid;
    std::optional<Size> group;
    bool padded = false;
};
/// Once the arguments are bound. `size` is what propose_size() gave.
LaunchProposal propose_launch(const LaunchContext& launch, const Proposal& size);

}  // namespace klens
