#include "types.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.hpp"

namespace klens {
namespace {

constexpr std::size_t most_members = 4096;

std::vector<CXCursor> fields_of(CXType type) {
    std::vector<CXCursor> fields;
    clang_Type_visitFields(
        type,
        [](CXCursor field, CXClientData list) {
            static_cast<std::vector<CXCursor>*>(list)->push_back(field);
            return CXVisit_Continue;
        },
        &fields);
    // A union is set and shown through its first member.
    if (clang_getTypeDeclaration(type).kind == CXCursor_UnionDecl && !fields.empty()) fields.resize(1);
    return fields;
}

class Flattener {
public:
    Flattener(ArgumentType& result, const std::function<std::string(CXCursor)>& comment_of)
        : result_(result), comment_of_(comment_of) {}

    /// False if it holds anything but numbers, or too many.
    bool add(CXType written, const std::string& path, std::size_t offset, const std::string& comment) {
        const CXType type = clang_getCanonicalType(written);
        if (const std::optional<NumberType> plain = plain_type(type)) {
            result_.record.members.push_back({path, *plain, offset});
            if (!comment.empty()) result_.comments[path] = comment;
            return result_.record.members.size() <= most_members;
        }
        if (type.kind == CXType_ConstantArray) {
            const CXType element = clang_getElementType(type);
            const long long bytes = clang_Type_getSizeOf(element);
            for (long long i = 0; bytes > 0 && i < clang_getNumElements(type); ++i) {
                if (!add(element, fmt::format("{}[{}]", path, i), offset + i * bytes, comment)) return false;
            }
            return true;
        }
        return type.kind == CXType_Record && std::ranges::all_of(fields_of(type), [&](CXCursor field) {
                   const std::string name = name_of(field);
                   const bool nameless = name.empty() || name.find('(') != std::string::npos;
                   return add(clang_getCursorType(field), nameless ? path : path + '.' + name,
                              offset + clang_Cursor_getOffsetOfField(field) / 8, comment_of_(field));
               });
    }

private:
    ArgumentType& result_;
    const std::function<std::string(CXCursor)>& comment_of_;
};

/// Its own name, and those of the typedefs that it goes back to. Unset if one of those does not compile.
std::optional<std::vector<std::string>> typedef_names(CXType type) {
    std::vector<std::string> names;
    for (CXCursor named = clang_getTypeDeclaration(type); clang_isInvalid(named.kind) == 0;
         named = clang_getTypeDeclaration(clang_getTypedefDeclUnderlyingType(named))) {
        if (clang_isInvalidDeclaration(named) != 0) return std::nullopt;
        if (named.kind != CXCursor_TypedefDecl) break;
        names.push_back(name_of(named));
    }
    return names;
}

/// As authors write it: "global const uchar4*".
std::string type_text(CXType type) {
    const std::string spelled = text_from(clang_getTypeSpelling(type));
    std::vector<std::string> words;
    for (std::string_view word : words_of(spelled, " ")) {
        if (word.ends_with("__private")) word.remove_suffix(9);
        if (word.starts_with("__")) word.remove_prefix(2);
        if (word.starts_with('*') && !words.empty()) {
            words.back() += '*';
            break;
        }
        if (!word.empty())
            words.emplace_back(word == input_type ? "Input" : word == output_type ? "Output" : word);
    }
    return join(words, " ");
}

void describe_image(std::string_view spelled, ArgumentType& result) {
    constexpr std::array names{"image2d_t",        "image1d_t",       "image1d_array_t",
                               "image1d_buffer_t", "image2d_array_t", "image3d_t"};
    const auto* const found =
        std::ranges::find_if(names, [&](const char* name) { return spelled.ends_with(name); });
    if (found == names.end()) return;
    result.kind = ArgumentType::Kind::Image;
    result.image = static_cast<ImageKind>(found - names.begin());
    result.may_read = spelled.find("write_only") == std::string_view::npos;
    result.may_write = spelled.find("read_only") == std::string_view::npos;
}

}  // namespace

std::optional<NumberType> plain_type(CXType type) {
    const int bytes = static_cast<int>(clang_Type_getSizeOf(type));
    switch (type.kind) {
        case CXType_Bool:
        case CXType_Char_U:
        case CXType_UChar:
        case CXType_UShort:
        case CXType_UInt:
        case CXType_ULong: return NumberType{Scalar::Uint, 1, bytes};
        case CXType_Char_S:
        case CXType_SChar:
        case CXType_Short:
        case CXType_Int:
        case CXType_Long:
        case CXType_Enum: return NumberType{Scalar::Int, 1, bytes};
        case CXType_Half:
        case CXType_Float:
        case CXType_Double: return NumberType{Scalar::Float, 1, bytes};
        case CXType_ExtVector: {
            std::optional<NumberType> vector = plain_type(clang_getCanonicalType(clang_getElementType(type)));
            if (vector) vector->components = static_cast<int>(clang_getNumElements(type));
            return vector && vector->components <= 16 ? vector : std::nullopt;
        }
        default: return std::nullopt;
    }
}

Record record_of(CXType type) {
    ArgumentType flat;
    const std::function<std::string(CXCursor)> no_comment = [](CXCursor) { return ""; };
    if (!Flattener(flat, no_comment).add(type, "", 0, "")) return {};
    flat.record.bytes = static_cast<std::size_t>(clang_Type_getSizeOf(type));
    return flat.record;
}

std::optional<ArgumentType> argument_type(CXType type,
                                          const std::function<std::string(CXCursor)>& comment_of) {
    using enum ArgumentType::Kind;
    ArgumentType result{.text = type_text(type)};
    const CXType canonical = clang_getCanonicalType(type);
    const bool is_array = canonical.kind == CXType_ConstantArray || canonical.kind == CXType_IncompleteArray;
    const bool points = is_array || canonical.kind == CXType_Pointer;
    CXType content = points ? clang_getPointeeType(type.kind == CXType_Pointer ? type : canonical) : type;
    if (is_array) content = clang_getElementType(canonical);
    const auto names = typedef_names(content);
    if (!names) return std::nullopt;

    const std::string spelled =
        text_from(clang_getTypeSpelling(is_array ? canonical : clang_getCanonicalType(content)));
    const auto says = [&](std::string_view word) { return spelled.find(word) != std::string::npos; };
    if (canonical.kind == CXType_OCLSampler) {
        result.kind = Sampler;
    } else if (points) {
        result.kind = says("__local") ? Local : says("__constant") ? Constant : Global;
        result.may_write = result.kind != Constant && !spelled.starts_with("const ");
    } else {
        describe_image(spelled, result);
        result.adapts = std::ranges::count(*names, input_type) + std::ranges::count(*names, output_type) != 0;
    }
    if (result.kind == Image || result.kind == Sampler) return result;

    if (points && clang_getCanonicalType(content).kind == CXType_Void) {
        result.record = Record({Scalar::Uint, 1, 1});
        return result;
    }
    result.record.bytes = std::max(clang_Type_getSizeOf(content), 0LL);
    if (clang_getCanonicalType(content).kind == CXType_Atomic)
        content = clang_Type_getValueType(clang_getCanonicalType(content));
    if (!Flattener(result, comment_of).add(content, "", 0, "")) result.record.members.clear();
    if (!points && !result.record.members.empty()) result.kind = Value;
    if (result.record.bytes == 0) result.kind = Other;
    return result;
}

}  // namespace klens
