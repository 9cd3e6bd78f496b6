#include "graph/wiring.hpp"

#include <fmt/format.h>

#include <functional>

#include "support/text.hpp"

namespace klens {
namespace {

bool is_label_letter(unsigned char c) {
    return c < 128 && (std::isalnum(c) != 0 || c == '_' || c == '-' || c == ':');
}

std::string_view label_in(std::string_view wire) {
    return wire.substr(0, wire.find('.'));
}

std::set<std::string> labels_of(std::span<const Stage> chain) {
    std::set<std::string> labels{std::string(input_label)};
    for (const Stage& stage : chain) labels.insert(stage.labels.begin(), stage.labels.end());
    return labels;
}

/// What its label starts with, if the user gave it none.
std::string usual_label(const Stage& stage) {
    std::string label = stage.filter->name;
    std::ranges::replace_if(label, std::not_fn(is_label_letter), '_');
    return label.empty() || label == "out" ? "stage" : label;
}

bool has_usual_label(const Stage& stage) {
    const std::string& label = stage.labels.at(0);
    const std::string usual = usual_label(stage);
    return label == usual || (label.starts_with(usual + '_') && parse_number(label.substr(usual.size() + 1)));
}

std::string take_free_label(const std::string& wanted, std::set<std::string>& taken) {
    std::string label = wanted;
    for (int number = 2; !taken.insert(label).second; ++number) label = fmt::format("{}_{}", wanted, number);
    return label;
}

Outlet stage_before(std::size_t index) {
    return index == 0 ? Outlet{} : Outlet{index - 1};
}

UsageError loose_wire(std::span<const Stage> chain, const std::string& reader, const std::string& wire) {
    const std::set<std::string> labels = labels_of(with_fewest_wires({chain.begin(), chain.end()}));
    return UsageError{fmt::format("{} reads [{}], which no stage gives; there is [{}]", reader, wire,
                                  join({labels.begin(), labels.end()}, "], ["))};
}

/// Leaves out the stages that `goes`, with the wires led past them.
Chain without(Chain chain, const std::function<bool(const Stage&)>& goes) {
    if (!is_graph(chain)) {
        std::erase_if(chain, goes);
        return chain;
    }
    chain = with_all_wires(std::move(chain));
    const auto past = [&](std::optional<Outlet> outlet) {
        for (std::size_t steps = 0;
             outlet && outlet->stage && goes(chain[*outlet->stage]) && steps < chain.size(); ++steps)
            outlet = find_source(chain, *outlet->stage);
        return outlet;
    };
    const Outlet result = past(result_of(chain)).value_or(Outlet{});
    for (Stage& stage : chain) {
        stage.shown.reset();
        for (auto& entry : stage.wires) {
            const std::optional<Outlet> from = find_outlet(chain, entry.second);
            if (const std::optional<Outlet> beyond = past(from); beyond && beyond != from)
                entry.second = wire_from(chain, *beyond);
        }
    }
    if (result.stage) chain[*result.stage].shown = result.tap;
    std::erase_if(chain, goes);
    return chain;
}

/// Appends the stage to `order`, after all that it depends on. `path` holds the stages that wait for it.
void visit(const Chain& chain, std::size_t index, std::vector<std::size_t>& path,
           std::vector<std::size_t>& order) {
    if (std::ranges::count(order, index) != 0) return;
    if (const auto start = std::ranges::find(path, index); start != path.end()) {
        std::vector<std::string> titles{stage_title(chain, index)};
        for (auto step = path.end(); step != start;) titles.push_back(stage_title(chain, *--step));
        throw UsageError(
            fmt::format("the wires form a cycle: {}. For feedback from frame to frame, use @previous",
                        join(titles, " feeds ")));
    }
    path.push_back(index);
    for (const auto& entry : chain[index].wires) {
        const std::optional<Outlet> from = find_outlet(chain, entry.second);
        if (!from) throw loose_wire(chain, stage_title(chain, index), entry.second);
        if (from->stage) visit(chain, *from->stage, path, order);
    }
    path.pop_back();
    order.push_back(index);
}

}  // namespace

bool is_graph(std::span<const Stage> chain) {
    return std::ranges::any_of(chain, [](const Stage& stage) { return !stage.wires.empty() || stage.shown; });
}

std::string stage_title(std::span<const Stage> chain, std::size_t index) {
    const Stage& stage = chain[index];
    const bool has_own_label = !stage.labels.empty() && !has_usual_label(stage);
    return fmt::format("stage {} ({}{})", index + 1, stage.filter->name,
                       has_own_label ? '[' + stage.labels[0] + ']' : "");
}

bool is_label(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, is_label_letter);
}

std::optional<Outlet> find_outlet(std::span<const Stage> chain, std::string_view wire) {
    if (wire == input_label) return Outlet{};
    const std::string_view label = label_in(wire);
    for (std::size_t i = 0; i < chain.size(); ++i) {
        const std::vector<std::string>& labels = chain[i].labels;
        const auto output = static_cast<std::size_t>(std::ranges::find(labels, label) - labels.begin());
        if (output == labels.size()) continue;
        if (output == 0 || label != wire)
            return Outlet{i, std::string(wire.substr(std::min(label.size() + 1, wire.size())))};
        const std::vector<std::string> sides = chain[i].filter->side_outputs();
        // An edit of its file may have taken the output away, which planning then reports.
        return Outlet{i, output <= sides.size() ? sides[output - 1] : std::string(label)};
    }
    return std::nullopt;
}

std::optional<Outlet> find_source(std::span<const Stage> chain, std::size_t index, const std::string& port) {
    const auto wire = chain[index].wires.find(port);
    const std::optional<std::size_t> side = chain[index].filter->find_parameter(port);
    const bool has_file =
        side && chain[index].values[*side] != chain[index].filter->parameters[*side].default_value;
    if (wire != chain[index].wires.end() && !has_file) return find_outlet(chain, wire->second);
    return port.empty() ? std::optional(stage_before(index)) : std::nullopt;
}

bool reads_original(const Stage& stage, const std::string& port) {
    const std::optional<std::size_t> side = stage.filter->find_parameter(port);
    return side && !stage.values[*side].attachment &&
           std::ranges::none_of(stage.filter->passes, [&](const Pass& pass) {
               return std::ranges::any_of(
                   pass.arguments, [&](const Argument& a) { return a.parameter() == side && a.previous(); });
           });
}

void check_wires(std::span<const Stage> chain) {
    for (std::size_t i = 0; i < chain.size(); ++i) {
        for (const auto& entry : chain[i].wires) {
            if (!find_outlet(chain.first(i), entry.second))
                throw loose_wire(chain.first(i), stage_title(chain, i), entry.second);
        }
    }
}

Outlet result_of(std::span<const Stage> chain) {
    for (std::size_t i = 0; i < chain.size(); ++i) {
        if (chain[i].shown) return {i, *chain[i].shown};
    }
    return stage_before(chain.size());
}

std::string wire_from(Chain& chain, const Outlet& outlet) {
    if (!outlet.stage) return std::string(input_label);
    Stage& stage = chain[*outlet.stage];
    if (stage.labels.empty()) {
        std::set<std::string> taken = labels_of(chain);
        stage.labels = {take_free_label(usual_label(stage), taken)};
    }
    return outlet.tap.empty() ? stage.labels[0] : stage.labels[0] + '.' + outlet.tap;
}

Chain with_all_wires(Chain chain) {
    std::set<std::string> taken = labels_of(chain);
    for (std::size_t i = 0; i < chain.size(); ++i) {
        if (chain[i].labels.empty()) chain[i].labels = {take_free_label(usual_label(chain[i]), taken)};
        chain[i].wires.try_emplace("", wire_from(chain, stage_before(i)));
    }
    const Outlet result = result_of(chain);
    return showing(std::move(chain), result);
}

Chain with_fewest_wires(Chain chain) {
    std::set<std::string, std::less<>> read;
    for (std::size_t i = 0; i < chain.size(); ++i) {
        if (find_source(chain, i) == stage_before(i)) chain[i].wires.erase("");
        for (const auto& entry : chain[i].wires) read.emplace(label_in(entry.second));
    }
    for (Stage& stage : chain) {
        if (stage.labels.size() == 1 && !read.contains(stage.labels[0]) && has_usual_label(stage))
            stage.labels.clear();
    }
    if (!chain.empty() && chain.back().shown == "") chain.back().shown.reset();
    return chain;
}

Chain in_running_order(Chain chain) {
    std::vector<std::size_t> path;
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < chain.size(); ++i) visit(chain, i, path, order);
    Chain ordered;
    for (const std::size_t index : order) ordered.push_back(std::move(chain[index]));
    return ordered;
}

Chain showing(Chain chain, const Outlet& outlet) {
    if (!outlet.stage) return {};
    for (Stage& stage : chain) stage.shown.reset();
    chain[*outlet.stage].shown = outlet.tap;
    return chain;
}

Chain rewired(Chain chain, std::size_t index, const std::string& port, const std::optional<Outlet>& from) {
    chain = with_all_wires(std::move(chain));
    if (from || port.empty()) {
        chain[index].wires[port] = wire_from(chain, from.value_or(Outlet{}));
        if (const std::optional<std::size_t> side = chain[index].filter->find_parameter(port))
            chain[index].values[*side] = chain[index].filter->parameters[*side].default_value;
    } else {
        chain[index].wires.erase(port);
    }
    return with_fewest_wires(in_running_order(std::move(chain)));
}

Chain without_stage(Chain chain, std::size_t index) {
    const StageId id = chain[index].id;
    return with_fewest_wires(without(std::move(chain), [&](const Stage& stage) { return stage.id == id; }));
}

Chain applied_stages(Chain chain) {
    set_linear(chain, is_linear(chain));
    const bool was_graph = is_graph(chain);
    if (std::ranges::any_of(chain, &Stage::bypassed)) {
        chain = without(std::move(chain), &Stage::bypassed);
        if (was_graph &&
            std::ranges::none_of(chain, [](const Stage& stage) { return stage.shown.has_value(); }))
            return {};
    }
    if (!was_graph) return chain;
    chain.resize(result_of(chain).stage.value() + 1);
    return with_fewest_wires(std::move(chain));
}

std::string embed_chain(Chain& inner, const std::string& input, std::set<std::string>& taken) {
    if (inner.empty()) return input;
    inner = with_all_wires(std::move(inner));
    std::map<std::string, std::string, std::less<>> renamed{{std::string(input_label), input}};
    for (Stage& stage : inner) {
        for (std::string& label : stage.labels) {
            std::string& other = renamed[label];
            label = other = take_free_label(label, taken);
        }
    }
    for (Stage& stage : inner) {
        for (auto& entry : stage.wires) {
            const auto label = renamed.find(label_in(entry.second));
            if (label != renamed.end()) entry.second.replace(0, label->first.size(), label->second);
        }
        for (const std::string& side : stage.filter->side_inputs()) {
            if (input != input_label && reads_original(stage, side)) stage.wires.try_emplace(side, input);
        }
    }
    const Outlet result = result_of(inner);
    inner[result.stage.value()].shown.reset();
    return wire_from(inner, result);
}

Chain followed_by(Chain chain, Chain more) {
    if (more.empty()) return chain;
    const Outlet result = result_of(chain);
    const std::string input = wire_from(chain, result);
    std::set<std::string> taken = labels_of(chain);
    const std::string output = embed_chain(more, input, taken);
    chain.insert(chain.end(), more.begin(), more.end());
    check_chain_length(chain.size());
    const Outlet end = find_outlet(chain, output).value();
    return with_fewest_wires(showing(std::move(chain), end));
}

Chain followed_by(Chain chain, Stage stage) {
    check_chain_length(chain.size() + 1);
    const Outlet result = result_of(chain);
    if (result != stage_before(chain.size())) stage.wires[""] = wire_from(chain, result);
    if (result.stage) chain[*result.stage].shown.reset();
    chain.push_back(std::move(stage));
    return chain;
}

Outlet parse_outlet(std::span<const Stage> chain, std::string_view text) {
    if (const std::optional<Outlet> labelled = find_outlet(chain, text)) return *labelled;
    const std::string_view name = label_in(text);
    std::vector<std::size_t> found;
    std::vector<std::string> titles;
    for (std::size_t i = 0; i < chain.size(); ++i) {
        if (name == chain[i].filter->name || name == std::to_string(i + 1)) found.push_back(i);
        titles.push_back(stage_title(chain, i));
    }
    if (found.size() != 1)
        throw UsageError(fmt::format("{} called '{}'; give a label or a number. There is {}",
                                     found.empty() ? "no stage is" : "several stages are", name,
                                     titles.empty() ? "none" : join(titles)));
    return {found[0], std::string(text.substr(std::min(name.size() + 1, text.size())))};
}

std::vector<bool> stages_in_use(std::span<const Stage> chain) {
    std::vector<bool> used(chain.size());
    const auto use = [&](const std::optional<Outlet>& outlet) {
        if (outlet && outlet->stage) used[*outlet->stage] = true;
    };
    use(result_of(chain));
    for (std::size_t i = chain.size(); i-- > 0;) {
        if (!used[i]) continue;
        use(find_source(chain, i));
        for (const auto& entry : chain[i].wires) {
            if (!chain[i].bypassed) use(find_source(chain, i, entry.first));
        }
    }
    return used;
}

}  // namespace klens
