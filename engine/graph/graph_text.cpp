#include "graph/graph_text.hpp"

#include <fmt/format.h>

#include "filter/library.hpp"
#include "graph/preset.hpp"
#include "graph/wiring.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

constexpr std::string_view output_label = "out";

/// A filter with the labels around it.
struct GraphNode {
    std::vector<std::string> inputs;
    std::string spec;
    std::vector<std::string> outputs;
    bool follows = false;  ///< A comma stands before it.
};

/// They only give labels, since any label may be read any number of times.
bool only_relabels(std::string_view spec) {
    return spec == "null" || spec == "split" || (spec.starts_with("split=") && parse_number(spec.substr(6)));
}

/// Whether a separator before `rest` ends the filter `so_far`. A setting's value may hold either kind.
bool ends_filter(char separator, std::string_view so_far, std::string_view rest) {
    rest = trim(rest);
    const std::string_view word = trim(rest.substr(0, rest.find_first_of(":,;[")));
    if (word.empty() || so_far.find('=') == std::string_view::npos || only_relabels(word)) return true;
    if (word.find('=') != std::string_view::npos) return separator == ';';
    if (is_filter_path(word) || is_preset_name(word) || is_built_in(word)) return true;
    // No list of numbers goes on with a word, unless that names a setting.
    const bool is_misspelt = parse_number(so_far.substr(so_far.rfind('=') + 1)) &&
                             rest.substr(0, rest.find_first_of(":,;")).find('=') == std::string_view::npos;
    return (separator == ';' || is_misspelt) && std::isalpha(static_cast<unsigned char>(word[0])) != 0;
}

/// LABEL, or for an input LABEL.PASS[2].OUTPUT.
std::string checked_label(std::string_view text, std::string_view node, bool is_input) {
    text = trim(text);
    if (!is_label(is_input ? text.substr(0, text.find('.')) : text))
        throw UsageError(
            fmt::format("in '{}', [{}] is no label: use letters, digits, '_', '-' and ':'", node, text));
    return std::string(text);
}

/// Where the bracket that `text` starts with is closed.
std::size_t closing_bracket(std::string_view text) {
    int depth = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        depth += static_cast<int>(text[i] == '[') - static_cast<int>(text[i] == ']');
        if (depth == 0) return i;
    }
    throw UsageError(fmt::format("'{}' lacks its closing ']'", text));
}

GraphNode read_node(const std::string_view text, bool follows) {
    GraphNode node{.follows = follows};
    std::string_view rest = text;
    while (rest.starts_with('[')) {
        const std::size_t end = closing_bracket(rest);
        node.inputs.push_back(checked_label(rest.substr(1, end - 1), text, true));
        rest = trim(rest.substr(end + 1));
    }
    while (rest.ends_with(']')) {
        const std::size_t start = rest.rfind('[');
        if (start == std::string_view::npos) throw UsageError(fmt::format("'{}' lacks an opening '['", text));
        const std::string_view inside = rest.substr(start + 1, rest.size() - start - 2);
        // A value may end in a bracket too, as in matrix=[[1, 2], [3, 4]].
        if (trim(rest.substr(0, start)).ends_with('=') || inside.ends_with(']')) break;
        node.outputs.insert(node.outputs.begin(), checked_label(inside, text, false));
        rest = trim(rest.substr(0, start));
    }
    if (rest.empty()) throw UsageError(fmt::format("'{}' names no filter", text));
    if (!is_filter_path(file_in(rest)) && file_in(rest).find('[') != std::string_view::npos &&
        !is_preset_name(file_in(rest)))
        throw UsageError(fmt::format("in '{}', a label lacks its ']', or a ';' after it", text));
    node.spec = rest;
    return node;
}

std::vector<GraphNode> read_nodes(std::string_view text) {
    std::vector<GraphNode> nodes;
    std::size_t start = 0;
    int depth = 0;
    bool quoted = false;
    bool follows = false;
    for (std::size_t i = 0; i <= text.size(); ++i) {
        const char c = i < text.size() ? text[i] : ';';
        if (c == '"') quoted = !quoted;
        if (!quoted) depth += static_cast<int>(c == '[' || c == '(') - static_cast<int>(c == ']' || c == ')');
        if (c != ',' && c != ';') continue;
        const std::string_view so_far = trim(text.substr(start, i - start));
        if (i < text.size() && (quoted || depth > 0 || !ends_filter(c, so_far, text.substr(i + 1)))) continue;
        if (!so_far.empty()) nodes.push_back(read_node(so_far, follows));
        check_chain_length(nodes.size());
        follows = c == ',';
        start = i + 1;
    }
    if (nodes.empty())
        throw UsageError("the graph is empty; write the likes of '[in]gaussian[soft];[in][soft]blend'");
    return nodes;
}

class GraphLinker {
public:
    GraphLinker(const HostSetup& given, BrokenFiles broken) : given_(given), broken_(broken) {}

    Chain link(const std::vector<GraphNode>& nodes) {
        for (const GraphNode& node : nodes) {
            for (const std::string& label : node.outputs) {
                if (!taken_.insert(label).second)
                    throw UsageError(fmt::format("{} gives [{}], which is taken; each label is given once",
                                                 node.spec, label));
            }
        }
        const bool names_result = !taken_.emplace(output_label).second;
        // A label that nothing gives must not be found by chance on a stage that has none of its own.
        for (const GraphNode& node : nodes) {
            for (const std::string& wire : node.inputs) taken_.insert(wire.substr(0, wire.find('.')));
        }
        std::string last;
        for (GraphNode node : nodes) {
            if (node.follows && !last.empty()) node.inputs.push_back(last);
            last = add(node);
        }
        check_chain_length(chain_.size());
        for (Stage& stage : chain_) {
            for (auto& entry : stage.wires) entry.second = followed(entry.second);
        }
        Chain ordered = in_running_order(std::move(chain_));
        const std::string wire = followed(names_result ? std::string(output_label) : last);
        const std::optional<Outlet> result = find_outlet(ordered, wire);
        if (!result) throw UsageError(fmt::format("the graph's result is [{}], which no stage gives", wire));
        return with_fewest_wires(showing(std::move(ordered), *result));
    }

private:
    /// Returns the wire from its first output that has no label, or else from its result.
    std::string add(const GraphNode& node) {
        const bool is_filter = !only_relabels(node.spec) && !is_preset_name(file_in(node.spec));
        Chain inner = only_relabels(node.spec) ? Chain() : parse_stages(node.spec, given_, broken_);
        std::vector<std::string> inputs =
            is_filter ? inner[0].filter->side_inputs() : std::vector<std::string>();
        std::vector<std::string> outputs =
            is_filter ? inner[0].filter->side_outputs() : std::vector<std::string>();
        inputs.insert(inputs.begin(), "");
        outputs.insert(outputs.begin(), "");
        // After a comma, a filter whose inputs all have labels takes nothing more.
        const bool is_whole = !is_filter || !inner[0].filter->fault;
        if (is_whole && node.inputs.size() > inputs.size() + (node.follows ? 1 : 0))
            throw too_many(node, "takes", inputs);
        if (is_whole && !inner.empty() && node.outputs.size() > outputs.size())
            throw too_many(node, "gives", outputs);

        const std::string input = node.inputs.empty() ? std::string(input_label) : node.inputs[0];

        std::string result =
            is_filter ? embed_filter(inner, node, inputs) : embed_chain(inner, input, taken_);
        if (!is_filter) result = relabel(inner, result, node.outputs);
        chain_.insert(chain_.end(), inner.begin(), inner.end());
        return node.outputs.empty() || node.outputs.size() >= outputs.size() ||
                       node.outputs[0] == output_label
                   ? result
                   : result + '.' + outputs[node.outputs.size()];
    }

    std::string embed_filter(Chain& inner, const GraphNode& node, const std::vector<std::string>& ports) {
        embed_chain(inner, std::string(input_label), taken_);
        if (!node.outputs.empty()) inner[0].labels = node.outputs;
        for (std::size_t i = 0; i < std::min(node.inputs.size(), ports.size()); ++i)
            inner[0].wires[ports[i]] = node.inputs[i];
        return inner[0].labels[0];
    }

    /// Gives those labels to the wire `result` of an embedded chain. Returns its new wire.
    std::string relabel(Chain& inner, const std::string& result, const std::vector<std::string>& labels) {
        const auto last =
            std::ranges::find_if(inner, [&](const Stage& stage) { return stage.labels[0] == result; });
        if (labels.empty() || last == inner.end()) {
            for (const std::string& label : labels) synonyms_[label] = result;
            return result;
        }
        return synonyms_[result] = last->labels[0] = labels[0];
    }

    [[nodiscard]] std::string followed(std::string wire) const {
        for (std::size_t steps = 0;; ++steps) {
            const auto synonym = synonyms_.find(wire.substr(0, wire.find('.')));
            if (synonym == synonyms_.end()) return wire;
            if (steps > synonyms_.size())
                throw UsageError(fmt::format("the wires form a cycle through [{}]", synonym->first));
            wire.replace(0, synonym->first.size(), synonym->second);
        }
    }

    static UsageError too_many(const GraphNode& node, std::string_view verb, std::vector<std::string> names) {
        const bool takes = verb == "takes";
        names[0] = takes ? "its input" : "its result";
        return UsageError{fmt::format("{} {} {} picture{} ({}), and has the labels [{}]", file_in(node.spec),
                                      verb, names.size(), names.size() == 1 ? "" : "s", join(names),
                                      join(takes ? node.inputs : node.outputs, "]["))};
    }

    const HostSetup& given_;
    BrokenFiles broken_;
    Chain chain_;
    std::set<std::string> taken_{std::string(input_label)};
    std::map<std::string, std::string> synonyms_;
};

}  // namespace

Chain parse_graph(std::string_view text, const HostSetup& given, BrokenFiles broken) {
    return GraphLinker(given, broken).link(read_nodes(text));
}

std::string format_graph(const Chain& chain, bool bare_names) {
    Chain wired = chain;
    std::set<std::string> taken{std::string(input_label), std::string(output_label)};
    const std::string result = embed_chain(wired, std::string(input_label), taken);
    std::vector<std::string> nodes;
    for (Stage stage : wired) {
        std::string inputs = '[' + stage.wires.at("") + ']';
        // Labels go by position, so a side input with no wire needs one if a later one has.
        std::string unwired;
        for (const std::string& side : stage.filter->side_inputs()) {
            const auto wire = stage.wires.find(side);
            if (wire != stage.wires.end()) inputs += std::exchange(unwired, "") + '[' + wire->second + ']';
            if (wire == stage.wires.end()) unwired += "[in]";
        }
        const std::string outputs = '[' + join(std::exchange(stage.labels, {}), "][") + ']';
        stage.wires.clear();
        stage.shown.reset();
        nodes.push_back(
            fmt::format("{}{}{}", inputs, bare_names ? chain_summary({stage}) : format_spec(stage), outputs));
    }
    if (wired.empty() || result != wired.back().labels[0]) nodes.push_back(fmt::format("[{}]null", result));
    return join(nodes, ";");
}

}  // namespace klens
