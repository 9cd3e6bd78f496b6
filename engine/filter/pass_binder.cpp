#include "filter/pass_binder.hpp"

#include <fmt/format.h>

#include "filter/binding_heuristics.hpp"
#include "filter/binding_notes.hpp"

#include "support/text.hpp"

namespace klens {
namespace {

void check_all_taken(const Annotation& annotation) {
    if (!annotation.attributes.empty())
        throw Error(fmt::format("@{} means nothing here", annotation.attributes.front().name));
}

/// `declared` with what a proposal adds.
Annotation completed(Annotation declared, const Proposal& proposal) {
    const Annotation more = parse_annotation(proposal.declaration);
    if (!more.value.empty()) declared.value = more.value;
    if (!more.formula.empty()) declared.formula = more.formula;
    declared.attributes.insert(declared.attributes.end(), more.attributes.begin(), more.attributes.end());
    return declared;
}

/// The name under which later passes may share what it gets; empty if they may not.
std::string shared_name(const Filter& filter, const Argument& argument) {
    if (argument.as<gets::Buffer>() != nullptr || argument.previous()) return argument.memory_name();
    if (const std::optional<std::size_t> parameter = argument.parameter())
        return filter.parameters[*parameter].name;
    if (const Field* number = argument.number()) return number->per_launch ? "" : number->name;
    return argument.is_picture() || argument.as<gets::Sampler>() != nullptr ||
                   argument.as<gets::Null>() != nullptr
               ? ""
               : argument.name;
}

bool can_share(const Argument& earlier, const ArgumentType& type) {
    using enum ArgumentType::Kind;
    const auto is_pointer = [](const ArgumentType& one) {
        return one.kind == Global || one.kind == Constant;
    };
    if (earlier.type.kind == Image || type.kind == Image)
        return earlier.type.kind == type.kind && earlier.type.image == type.image;
    if (!is_pointer(earlier.type) || !is_pointer(type))
        return earlier.type.kind == type.kind && earlier.type.record == type.record;
    // A buffer is just memory.
    return earlier.as<gets::Buffer>() != nullptr || earlier.type.record == type.record;
}

class PassBinder {
public:
    explicit PassBinder(LaunchContext launch)
        : launch_(std::move(launch)), filter_(launch_.filter), kernel_(launch_.kernel) {}

    void run() {
        const std::size_t own_note = filter_.notes.size();
        note({.type = "launch", .place = kernel_.place, .bound = launch_.bound_attributes});
        reporting_at(kernel_.place, [&] { read_attributes(); });

        for (const ArgumentOutline& argument : kernel_.arguments)
            reporting_at(fmt::format("{}: argument '{}'", argument.place, argument.name),
                         [&] { parse_annotation(launch_.declaration_of(argument).text); });
        const Proposal size = propose_size(launch_);
        if (size.declaration.starts_with("@size(input_height"))
            bind_launch_attribute(parse_annotation(size.declaration).attributes[0], launch_.pass, filter_);
        for (std::size_t i = 0; i < kernel_.arguments.size(); ++i) {
            const ArgumentOutline& argument = kernel_.arguments[i];
            reporting_at(fmt::format("{}: argument '{}'", argument.place, argument.name),
                         [&] { bind_argument(i); });
        }
        const LaunchProposal proposal = propose_launch(launch_, size);
        finish_launch(proposal);
        if (filter_.file) describe_launch(proposal, filter_.notes[own_note]);
        for (Loop& loop : filter_.loops) {
            if (!loop.last && loop.last_name == kernel_.name) loop.last = filter_.passes.size();
        }
        filter_.passes.push_back(std::move(launch_.pass));
    }

private:
    void note(BindingNote note) {
        note.launch = filter_.passes.size();
        note.kernel = kernel_.name;
        if (filter_.file || note.source == Provenance::Missing) filter_.notes.push_back(std::move(note));
    }

    void note(const ArgumentOutline& argument, const std::string& name, const Declaration& declared,
              const Proposal& proposal, BindingNote more) {
        more.name = name;
        if (more.type.empty()) more.type = argument.type.text;
        more.place = argument.place;
        more.source = proposal.source;
        // A comment's help would swallow what follows it.
        const bool keeps_comment = proposal.declaration.empty() || declared.text.starts_with('@');
        more.declaration = trim(proposal.declaration + ' ' + (keeps_comment ? declared.text : ""));
        if (declared.is_bound) more.bound = declared.text;
        note(std::move(more));
    }

    void read_attributes() {
        Pass& pass = launch_.pass;
        pass.has_local_memory = launch_.code.mentions({"__local"}) ||
                                std::ranges::count(kernel_.arguments, ArgumentType::Kind::Local,
                                                   [](const ArgumentOutline& a) { return a.type.kind; }) != 0;
        pass.stores_gray = launch_.code.mentions({"store_gray"});
        pass.knows_groups =
            pass.has_local_memory ||
            launch_.code.mentions({"get_local_id", "get_local_size", "get_group_id", "get_num_groups",
                                   "barrier", "work_group_barrier", "get_local_linear_id"}) ||
            std::ranges::any_of(launch_.code.all,
                                [](std::string_view word) { return word.starts_with("work_group_"); });
        const Annotation bound = parse_annotation(launch_.bound_attributes);
        for (const Attribute& attribute : kernel_attributes(kernel_)) {
            // These would add up, where others replace.
            if (!is_among(attribute.name, {"repeat", "down", "up", "swap"}) || !bound.has(attribute.name))
                bind_launch_attribute(attribute, pass, filter_);
        }
        launch_.is_sized_in_source = pass.size.has_value();
        for (const Attribute& attribute : bound.attributes) bind_launch_attribute(attribute, pass, filter_);
        if (!bound.help.empty()) throw Error(fmt::format("'{}' is no attribute", bound.help));
        if (!kernel_.required_group) return;
        pass.local.clear();
        for (const int side : *kernel_.required_group) pass.local.emplace_back(std::to_string(side));
    }

    /// What an earlier pass gives that name.
    [[nodiscard]] const Argument* earlier_declaration(const std::string& name) const {
        for (const Pass& pass : filter_.passes) {
            const auto found = std::ranges::find(pass.arguments, name,
                                                 [&](const Argument& a) { return shared_name(filter_, a); });
            if (found != pass.arguments.end()) return &*found;
        }
        return nullptr;
    }

    /// False if it needs a binding of its own.
    bool share_earlier(const ArgumentOutline& outline, const std::string& name, const Declaration& declared,
                       bool says_more, Argument& argument) {
        const Argument* earlier = earlier_declaration(name);
        if (earlier == nullptr || name.empty() || has_bound_fields(launch_, outline)) return false;
        // An output takes the name over, and a loop's numbers may be declared in each of its passes.
        if (earlier->is_picture() && earlier->previous() && (outline.usage.written || !outline.type.may_read))
            return false;
        if (says_more && earlier->number() != nullptr && !earlier->parameter() &&
            is_among(name, {"turn", "level"}))
            return false;
        const bool is_strict = !launch_.is_foreign() && !declared.is_bound;
        if (is_strict && !can_share(*earlier, outline.type))
            throw Error("an earlier pass gives it another type");
        if (is_strict && says_more) throw Error("an earlier pass declares it; drop the comment here");
        const auto is_repeat = [&](const BindingNote& note) {
            return note.name == outline.name && note.bound == declared.text;
        };
        if (!can_share(*earlier, outline.type) ||
            (says_more && std::ranges::none_of(filter_.notes, is_repeat)))
            return false;
        argument.binding = earlier->binding;
        argument.type.record = earlier->type.record;
        argument.source = earlier->source;
        const std::optional<std::size_t> parameter = argument.parameter();
        note(outline, outline.name, declared, {"", std::max(earlier->source, Provenance::Inferred)},
             {.gets = fmt::format("is the earlier '{}'", name),
              .setting = parameter ? filter_.parameters[*parameter].name : ""});
        return true;
    }

    void bind_argument(std::size_t index) {
        using enum ArgumentType::Kind;
        const ArgumentOutline& outline = kernel_.arguments[index];
        const Declaration declared = launch_.declaration_of(outline);
        Annotation annotation = parse_annotation(declared.text);
        const bool is_picture = holds_picture(launch_, index, annotation);
        const std::optional<Attribute> renamed = annotation.take("as");
        const std::string name = renamed ? renamed->text : outline.name;
        const bool says_more =
            !declared.text.empty() && (!renamed || declared.text != fmt::format("@as({})", name));
        Argument argument{outline.name, outline.type,         outline.text,
                          {},           Provenance::Declared, outline.usage.as_integers};

        if (outline.type.kind == Other)
            throw Error(fmt::format("klens cannot supply a '{}'", outline.type.text));
        if (share_earlier(outline, name, declared, says_more, argument)) {
            // It is bound.
        } else if (outline.type.kind == Value ||
                   (!is_picture && launch_.dialect == Dialect::Filter && !annotation.has("previous") &&
                    points_at_numbers(launch_, outline, annotation))) {
            bind_fields(index, name, annotation, argument);
        } else {
            bind_and_note_object(index, name, is_picture, std::move(annotation), argument);
        }
        launch_.pass.arguments.push_back(std::move(argument));
    }

    /// A picture, a table, a buffer or a sampler.
    void bind_and_note_object(std::size_t index, const std::string& name, bool is_picture,
                              Annotation annotation, Argument& argument) {
        const ArgumentOutline& outline = kernel_.arguments[index];
        const Declaration declared = launch_.declaration_of(outline);
        Proposal proposal;
        if (declared.is_bound && !annotation.value.empty() && !declares_memory(annotation))
            throw Error(
                fmt::format("'{}' declares nothing; attributes start with @, as in @bgra, @size(W, H) or "
                            "(1 2; 3 4) @matrix",
                            declared.text));
        if (is_picture && name != outline.name && !is_declared_as_output(outline, annotation) &&
            !annotation.has("previous") && !launch_.is_in_loop())
            check_was_written(name);
        if (is_picture) proposal = propose_picture(launch_, index, name, annotation);
        if (is_picture && name != outline.name && proposal.source == Provenance::Inferred)
            proposal.source = Provenance::Declared;
        if (outline.type.kind == ArgumentType::Kind::Sampler && !annotation.has("sampler"))
            proposal = {fmt::format("@sampler({})", SamplerMode().text()), Provenance::Guessed};
        annotation = completed(std::move(annotation), proposal);
        if (!bind_object(outline, name, is_picture, annotation, argument))
            proposal.source = Provenance::Missing;
        argument.source = proposal.source;
        const std::optional<std::size_t> parameter = argument.parameter();
        if (filter_.file || proposal.source == Provenance::Missing)
            note(outline, outline.name, declared, proposal,
                 {.gets = proposal.source == Provenance::Missing ? "needs a declaration"
                                                                 : binding_phrase(filter_, argument),
                  .setting = parameter && proposal.declaration == "@picture"
                                 ? filter_.parameters[*parameter].name
                                 : "",
                  .choices = choices_for_argument(launch_, outline)});
    }

    static bool is_declared_as_output(const ArgumentOutline& outline, const Annotation& declared) {
        return declared.has("picture") || declared.has("output") || declared.has("result") ||
               (outline.type.may_write && !declared.has("input") && outline.usage.written) ||
               !outline.type.may_read;
    }

    /// An input's @as must not be misspelt.
    void check_was_written(const std::string& name) const {
        std::vector<std::string> names;
        for (const Pass& pass : filter_.passes) {
            for (const Argument& earlier : pass.arguments) {
                if (earlier.is_picture()) names.push_back(earlier.as<gets::Picture>()->name);
            }
        }
        if (!names.empty() && std::ranges::count(names, name) == 0)
            throw Error(fmt::format("@as({}) names no earlier picture; there is {}", name, join(names)));
    }

    /// False if nothing says what it is.
    bool bind_object(const ArgumentOutline& outline, const std::string& name, bool is_picture,
                     Annotation& annotation, Argument& argument) {
        if (outline.type.kind == ArgumentType::Kind::Sampler) {
            argument.binding = gets::Sampler{bind_sampler(annotation)};
        } else if (is_picture) {
            argument.binding = bind_picture(launch_, outline, name, annotation);
        } else if (annotation.has("previous")) {
            if (outline.usage.written)
                throw Error(
                    "@previous is only there to be read, and the kernel writes to it; declare a buffer to "
                    "write, and a second argument as its @previous(NAME)");
            // check_passes() gives it the lengths of that buffer, which may be declared later.
            argument.binding =
                gets::Buffer{.name = name, .zeroed = true, .previous = annotation.take("previous")->text};
            annotation.take("zeroed");
        } else if (declares_memory(annotation)) {
            bind_memory(launch_, outline, name, annotation, argument);
        } else if (launch_.dialect == Dialect::Engine) {
            annotation.take("supplied");
            argument.binding = gets::Supplied{};
        } else {
            return false;
        }
        check_all_taken(annotation);
        return true;
    }

    void bind_fields(std::size_t index, const std::string& name, Annotation& whole, Argument& argument) {
        const ArgumentOutline& outline = kernel_.arguments[index];
        if (outline.type.record.members.size() > most_fields)
            throw Error(
                fmt::format("it has over {} fields, the most that can be settings; pass it by pointer, and "
                            "give it a table",
                            most_fields));
        gets::Numbers numbers{.specialization = take_specialization(outline.type, whole)};
        for (const Member& member : outline.type.record.members) {
            const Declaration declared = field_declaration(launch_, outline, member);
            Annotation annotation = member.path.empty() ? whole : parse_annotation(declared.text);
            annotation.take("as");
            const bool is_open = annotation.value.empty() && annotation.formula.empty() &&
                                 annotation.bounds.empty() && annotation.choices.empty();
            const Proposal proposal = is_open ? propose_number(launch_, index, member) : Proposal{};
            annotation = completed(std::move(annotation), proposal);
            reporting_at_field(outline.name + member.path, member, [&] {
                numbers.fields.push_back(bind_field(launch_, name + member.path, member.type, annotation));
                check_all_taken(annotation);
            });
            Field& field = numbers.fields.back();
            if (field.parameter) filter_.parameters[*field.parameter].undeclared = is_open;
            field.per_launch = !field.parameter && (is_open || earlier_declaration(name) != nullptr);
            argument.source = std::min(argument.source, proposal.source);
            if (filter_.file)
                note(outline, outline.name + member.path, declared, proposal,
                     {.type = member.type.name(),
                      .gets = field_phrase(filter_, field),
                      .setting = field.name,
                      .choices = choices_for_number(launch_, member.type)});
        }
        argument.binding = std::move(numbers);
    }

    template <typename Step>
    static void reporting_at_field(const std::string& name, const Member& member, const Step& step) {
        member.path.empty() ? step() : reporting_at(name, step);
    }

    void finish_launch(const LaunchProposal& proposal) {
        Pass& pass = launch_.pass;
        pass.coverage = pass.global.size() == 1 ? Coverage::Pixels : proposal.coverage;
        std::optional<Size> group = proposal.group;
        if (group)
            pass.local = {Formula(std::to_string(group->width)), Formula(std::to_string(group->height))};
        const auto is_number = [](const Formula& side) { return side.names().empty(); };
        if (!pass.local.empty() && std::ranges::all_of(pass.local, is_number)) {
            const auto side = [&](std::size_t axis) {
                return axis < pass.local.size()
                           ? static_cast<int>(std::clamp(pass.local[axis]({}), 1.0, 4096.0))
                           : 1;
            };
            group = Size{side(0), side(1)};
        }
        pass.padded = pass.padded || proposal.padded;
        pass.needs_whole_groups =
            pass.is_for_arrays() && pass.global.empty() && !pass.adapts() && !may_check_bounds(launch_.code);
        if (group && pass.padded && launch_.is_only && !pass.size) {
            const bool rows_first = pass.coverage == Coverage::Rows || pass.coverage == Coverage::Transposed;
            filter_.needs_multiple_of = rows_first ? Size{group->height, group->width} : *group;
        }
        // Some passes count their work-items, and another shape could round their number up.
        pass.knows_groups =
            pass.knows_groups || !pass.local.empty() || (pass.size && pass.result() == nullptr);
    }

    void describe_launch(const LaunchProposal& proposal, BindingNote& note) const {
        const bool is_declared = !note.bound.empty() || !kernel_attributes(kernel_).empty();
        note.source =
            std::min(proposal.attributes.source, is_declared ? Provenance::Declared : Provenance::Inferred);
        note.gets = proposal.reasons.empty() ? "is launched as declared" : join(proposal.reasons, ", and ");
        if (proposal.reasons.empty() && !is_declared) note.gets = "is launched once for each pixel";
        note.declaration = trim(note.bound + ' ' + proposal.attributes.declaration);
        note.choices = choices_for_launch();
    }

    LaunchContext launch_;
    Filter& filter_;
    const KernelOutline& kernel_;
};

}  // namespace

std::vector<Attribute> kernel_attributes(const KernelOutline& kernel) {
    std::vector<Attribute> attributes;
    for (const Comment& line : kernel.comments) {
        // Other lines that start with `//:` are somebody's ordinary comments.
        if (!line.text.starts_with('@')) continue;
        reporting_at(line.place, [&] {
            std::ranges::move(parse_annotation(line.text).attributes, std::back_inserter(attributes));
        });
    }
    return attributes;
}

void add_pass(Filter& filter, const KernelOutline& kernel, std::size_t count, Dialect dialect) {
    const std::size_t number = filter.passes.size() + 1;
    LaunchContext launch{filter, kernel, KernelCode(kernel), dialect, count == 1, number == count};
    launch.pass = {
        .name = kernel.name, .text = kernel.text, .body = kernel.body, .signature_end = kernel.signature_end};
    for (const Bind& bind : filter.recipe.setup.binds) {
        if (!bind.launch.empty() && bind.launch != kernel.name && bind.launch != std::to_string(number))
            continue;
        if (bind.argument.empty()) {
            launch.bound_attributes = trim(launch.bound_attributes + ' ' + bind.declaration);
        } else {
            launch.binds[bind.argument] = bind.declaration;
        }
    }
    PassBinder(std::move(launch)).run();
}

}  // namespace klens
