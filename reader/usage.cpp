#include "usage.hpp"

#include <set>

// Follows the kernel's pointers and the work-item's place through variables and calls. It ignores the order
// of statements, so each variable holds all that is ever assigned to it.
namespace klens {
namespace {

// What a number depends on.
constexpr unsigned column = 1;  // get_global_id(0), or the local one.
constexpr unsigned row = 2;
constexpr unsigned axes = column | row;
constexpr unsigned other_place = 4;
constexpr unsigned scaled = 8;  // An axis has been multiplied or divided.
constexpr unsigned relative =
    128;  // As a float, an axis has been scaled by a variable, such as the picture's size.
constexpr unsigned moved = 64;         // Something has been added to the pointer.
constexpr unsigned strided_shift = 4;  // Shifted by this: the axis has been multiplied by a variable.

struct Flow {
    unsigned x = 0;                   ///< Of a number, a pointer's offset, or a vector's first component;
    unsigned y = 0;                   ///< and its second.
    std::set<std::size_t> arguments;  ///< The kernel's pointers and images that it may stand for.
    std::set<std::size_t> pixels;     ///< The images whose whole pixels went into it.

    Flow& operator|=(const Flow& other) {
        x |= other.x;
        y |= other.y;
        arguments.insert(other.arguments.begin(), other.arguments.end());
        pixels.insert(other.pixels.begin(), other.pixels.end());
        return *this;
    }
    bool operator==(const Flow&) const = default;
};

Flow both(unsigned bits) {
    return {bits, bits};
}

enum class Use : std::uint8_t { Read, Write, Address };

bool is_constant(const Node& node) {
    return node.kind == Node::Kind::Constant ||
           (node.kind == Node::Kind::Operation && is_constant(node.children[0]) &&
            is_constant(node.children[1]));
}

/// The components that `v.text` takes first and second: 0, 1, or anything else.
std::array<char, 2> components_of(std::string_view text) {
    if (text.size() > 1 && (text[0] == 's' || text[0] == 'S')) text.remove_prefix(1);
    const auto index = [](char c) { return c == 'x' ? '0' : c == 'y' ? '1' : c; };
    return {index(text.front()), index(text[text.size() > 1 ? 1 : 0])};
}

class UsageFinder {
public:
    UsageFinder(const Functions& functions, std::span<const unsigned> reached)
        : functions_(functions), reached_(reached) {
        for (const unsigned parameter : functions.at(reached[0]).parameters) {
            held_[parameter].arguments = {usage_.size()};
            usage_.emplace_back();
        }
    }

    std::vector<Usage> run() {
        for (std::map<unsigned, Flow> before; before != held_;) {
            before = held_;
            // Earlier rounds knew too little to tell.
            std::ranges::fill(usage_, Usage{});
            for (const unsigned id : reached_) evaluate(functions_.at(function_ = id).body);
        }
        return usage_;
    }

private:
    Flow evaluate(const Node& node, Use use = Use::Read) {
        const std::vector<Node>& children = node.children;
        switch (node.kind) {
            case Node::Kind::Variable: return variable(node);
            case Node::Kind::Declaration: return held_[node.id] |= all_of(children);
            case Node::Kind::Return: return held_[function_] |= all_of(children);
            case Node::Kind::Assignment: return assign(node);
            case Node::Kind::Operation: return combine(node, node.text);
            case Node::Kind::Address: return evaluate(children[0], Use::Address);
            case Node::Kind::Element: return element(node, use);
            case Node::Kind::Part: return part(node, use);
            case Node::Kind::Call: return call(node);
            case Node::Kind::Vector:
                if (children.size() < 2 || children[0].is_vector) break;
                all_of(std::span(children).subspan(2));
                return {evaluate(children[0]).x, evaluate(children[1]).x};
            case Node::Kind::Constant:
            case Node::Kind::Other: break;
        }
        return all_of(children);
    }

    Flow all_of(std::span<const Node> nodes) {
        Flow flow;
        for (const Node& node : nodes) flow |= evaluate(node);
        return flow;
    }

    /// A number that is passed to the kernel is no pointer.
    Flow variable(const Node& node) {
        Flow flow = held_[node.id];
        if (!node.may_point) flow.arguments.clear();
        return flow;
    }

    Flow combine(const Node& node, std::string_view operation) {
        std::array sides{evaluate(node.children[0]), evaluate(node.children[1])};
        const std::vector<Node>& operands = node.children;
        const bool multiplies = operation.starts_with('*');
        const bool doubles =
            operation.starts_with('+') && operands[0].id != 0 && operands[0].id == operands[1].id;
        const bool scales = multiplies || doubles || operation.starts_with('/') ||
                            operation.starts_with("<<") || operation.starts_with(">>");
        for (std::size_t i = 0; i < 2 && scales; ++i) {
            const bool by_variable = !is_constant(operands[1 - i]) && !doubles;
            for (unsigned* bits : {&sides.at(i).x, &sides.at(i).y}) {
                if ((*bits & axes) == 0 || (*bits & relative) != 0) continue;
                *bits |= by_variable && !node.is_whole ? relative : scaled;
                if (multiplies && by_variable && node.is_whole) *bits |= (*bits & axes) << strided_shift;
            }
        }
        if (node.may_point) sides[0] |= both(moved);
        return sides[0] |= sides[1];
    }

    Flow assign(const Node& node) {
        const Node& target = node.children[0];
        Flow value = node.children.size() == 1 ? evaluate(target)
                     : node.text == "="        ? evaluate(node.children[1])
                                               : combine(node, node.text);
        evaluate(target, Use::Write);
        if (node.text == "++" && node.may_point) value |= both(moved);
        const Node* root = &target;
        while (!root->children.empty() && (root->kind == Node::Kind::Part ||
                                           (root->kind == Node::Kind::Element && root->children[0].is_array)))
            root = root->children.data();
        if (root != &target) use_pixels(value, false);
        if (root->kind != Node::Kind::Variable) return value;
        Flow stored = value;
        if (target.kind == Node::Kind::Part && !target.is_vector && !target.text.empty()) {
            const char component = components_of(target.text)[0];
            stored = {component == '0' ? value.x : 0, component == '1' ? value.x : 0};
        }
        held_[root->id] |= stored;
        return value;
    }

    Flow element(const Node& node, Use use) {
        Flow pointer = all_of(node.children);
        if (node.children.size() > 1 && !node.children[0].is_array && node.children[1].text != "0")
            pointer |= both(moved);
        if (use == Use::Address || node.is_array || pointer.arguments.empty()) return pointer;
        access(pointer, use);
        return {};
    }

    Flow part(const Node& node, Use use) {
        if (node.children.empty()) return {};
        Flow flow = evaluate(node.children[0], node.is_array ? Use::Address : use);
        if (node.text.empty()) return flow;
        const auto bits_of = [&](char component) {
            return component == '0' ? flow.x : component == '1' ? flow.y : flow.x | flow.y;
        };
        const auto [first, second] = components_of(node.text);
        if (use == Use::Read) use_pixels(flow, first == '0' && !node.is_vector);
        return {bits_of(first), bits_of(second), flow.arguments};
    }

    void use_pixels(const Flow& value, bool only_first) {
        for (const std::size_t image : value.pixels)
            (only_first ? usage_[image].first_channel : usage_[image].whole_pixels) = true;
    }

    void access(const Flow& pointer, Use use) {
        const unsigned strided = (pointer.x >> strided_shift) & axes;
        const bool has_both = (pointer.x & axes) == axes;
        for (const std::size_t argument : pointer.arguments) {
            Usage& usage = usage_[argument];
            (use == Use::Write ? usage.written : usage.read) = true;
            usage.indexed = usage.indexed || pointer.x != 0;
            usage.by_place = usage.by_place || (pointer.x & ~moved) != 0;
            usage.straight = usage.straight || (has_both && strided == row);
            usage.swapped = usage.swapped || (has_both && strided == column);
        }
    }

    void access_image(std::string_view function, std::span<const Flow> given) {
        const bool writes = function.starts_with("write");
        const Flow& at = writes ? given[1] : given.back();
        for (const std::size_t argument : given[0].arguments) {
            Usage& usage = usage_[argument];
            (writes ? usage.written : usage.read) = true;
            usage.by_place = usage.by_place || (at.x | at.y) != 0;
            usage.straight = usage.straight || ((at.x & axes) == column && (at.y & axes) == row);
            usage.swapped = usage.swapped || ((at.x & axes) == row && (at.y & axes) == column);
            usage.scaled = usage.scaled || ((at.x | at.y) & (scaled | relative)) == scaled;
            usage.as_integers = usage.as_integers || function.ends_with('i');
        }
    }

    Flow call(const Node& node) {
        const std::string_view name = node.text;
        if ((name == "mad24" || name == "mul24") && node.children.size() > 1)
            return combine(node, "*") |= all_of(std::span(node.children).subspan(2));
        std::vector<Flow> given;
        Flow all;
        for (const Node& child : node.children) all |= given.emplace_back(evaluate(child));
        if (node.id != 0) {
            const std::vector<unsigned>& parameters = functions_.at(node.id).parameters;
            for (std::size_t i = 0; i < std::min(given.size(), parameters.size()); ++i)
                held_[parameters[i]] |= given[i];
            return held_[node.id];
        }
        if ((name == "get_global_id" || name == "get_local_id") && !given.empty()) {
            const std::string& axis = node.children[0].text;
            return both(axis == "0" ? column : axis == "1" ? row : other_place);
        }
        if (name == "get_group_id" || name.ends_with("linear_id")) return both(other_place);
        if (all.arguments.empty()) return all;
        if (given.size() > 1 && (name.starts_with("read_image") || name.starts_with("write_image"))) {
            access_image(name, given);
            use_pixels(all, false);
            return {.pixels = given[0].arguments};
        }
        if (!name.starts_with("get_image_") && name != "prefetch") access_through(name, given);
        return {};
    }

    /// For a built-in function that is given pointers.
    void access_through(std::string_view name, std::vector<Flow>& given) {
        if (name.starts_with("vload") || name.starts_with("vstore")) {
            if (given.size() > 1)
                access((given.back() |= given[given.size() - 2]) |= both(moved),
                       name[1] == 'l' ? Use::Read : Use::Write);
            return;
        }
        for (std::size_t i = 0; i < given.size(); ++i) {
            const bool copies = name.starts_with("async_");
            if (copies) given[i] |= both(moved | other_place);
            if (!copies || i != 0) access(given[i], Use::Read);
            if (copies ? i == 0 : name != "printf" && !name.starts_with("atomic_load"))
                access(given[i], Use::Write);
        }
    }

    const Functions& functions_;
    std::span<const unsigned> reached_;
    std::map<unsigned, Flow> held_;  ///< By variable; and by function, what it returns.
    std::vector<Usage> usage_;
    unsigned function_ = 0;
};

}  // namespace

std::vector<Usage> usage_of_arguments(const Functions& functions, std::span<const unsigned> reached) {
    return UsageFinder(functions, reached).run();
}

}  // namespace klens
