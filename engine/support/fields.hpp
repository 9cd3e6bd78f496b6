#pragma once

#include <type_traits>

// These list a struct's members for cereal. A struct that gains or loses one no longer compiles there.
// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot be put in parentheses.
#define KLENS_FIELDS(Type, ...)                     \
    template <typename Archive>                     \
    void serialize(Archive& archive, Type& value) { \
        auto& [__VA_ARGS__] = value;                \
        archive(__VA_ARGS__);                       \
    }
#define KLENS_NO_FIELDS(Type)                 \
    template <typename Archive>               \
    void serialize(Archive&, Type&) {         \
        static_assert(std::is_empty_v<Type>); \
    }
// NOLINTEND(bugprone-macro-parentheses)
