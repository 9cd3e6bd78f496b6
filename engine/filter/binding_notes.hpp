#pragma once

#include "filter/launch_context.hpp"

// Bindings in words.
namespace klens {

/// Phrases that follow the name.
std::string binding_phrase(const Filter& filter, const Argument& argument);
std::string field_phrase(const Filter& filter, const Field& field);
/// For example "BGRA uchar, in planes".
std::string format_phrase(const PixelFormat& format);

/// The usual declarations for an argument, for a number of that type, and for a launch.
std::vector<BindingChoice> choices_for_argument(const LaunchContext& launch, const ArgumentOutline& argument);
std::vector<BindingChoice> choices_for_number(const LaunchContext& launch, NumberType type);
std::vector<BindingChoice> choices_for_launch();

/// The Bind that gives the note's argument or launch this declaration, and no other of the filter's.
Bind bind_for(const Filter& filter, const BindingNote& note, const std::string& declaration);

/// Whether it names one of the filter's launches, arguments, fields or macros.
bool applies_to(const Bind& bind, const Filter& filter);

/// A sentence on a guess, with the --bind that would settle it.
std::string guess_text(const Filter& filter, const BindingNote& note);

/// Says what each argument with no binding needs. Empty if there is none.
std::string missing_bindings_text(const Filter& filter);

}  // namespace klens
