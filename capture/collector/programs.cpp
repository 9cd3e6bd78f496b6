#include "collector/programs.hpp"

#include "support/os.hpp"
#include "support/text.hpp"

namespace klens::capture {
namespace {

/// It is a capture with one build. It lies among klens's own builds, of which the least used are dropped.
std::optional<std::filesystem::path> source_file_for(std::string_view binary) {
    const std::optional<std::filesystem::path> cache = cache_directory();
    return cache ? std::optional(*cache / "builds" / ("source-" + digest(binary))) : std::nullopt;
}

}  // namespace

void Programs::add(const message::Compiled& compiled) {
    Known& known = known_[compiled.program] = {{{compiled.source}},
                                               {include_folders_in(compiled.source.options, compiled.folder)},
                                               compiled.headers};
    std::string& text = known.sources.units[0].text;
    if (text.find("include") == std::string::npos) return;
    try {
        const Replacement whole{"", std::filesystem::path(compiled.folder) / "program.cl", text};
        text = whole.resolved(known.folders[0], known.headers);
    } catch (const Error&) {
        return;  // A replay then leaves the includes to its driver, which names any that it misses.
    }
}

void Programs::add(const message::Linked& linked) {
    Known whole{{{}, true, linked.options}};
    for (const Id input : linked.inputs) {
        const Known& part = known_[input];
        if (part.sources.units.empty()) return;
        std::ranges::copy(part.sources.units, std::back_inserter(whole.sources.units));
        std::ranges::copy(part.folders, std::back_inserter(whole.folders));
        std::ranges::copy(part.headers, std::back_inserter(whole.headers));
    }
    known_[linked.program] = std::move(whole);
}

void Programs::add(const message::BuiltFromBinary& built) {
    Known& known =
        known_[built.program] = {.sources = {.link_options = built.options}, .binary = built.binary};
    const std::optional<std::filesystem::path> file = source_file_for(built.binary);
    if (!file || !is_capture(*file)) return;
    try {
        const Recording stored(*file);
        for (const auto& [id, build] : stored.builds) {
            known = {sources_of(stored, build)};
            for (const Unit& unit : build.units) known.folders.push_back(unit.folders);
        }
    } catch (const Error&) {
        return;  // The binary is recorded instead.
    }
}

void Programs::add(const message::BinaryTaken& taken) {
    const std::optional<std::filesystem::path> file = source_file_for(taken.binary);
    const Known& known = known_[taken.program];
    if (!file || known.sources.units.empty()) return;
    try {
        std::filesystem::create_directories(file->parent_path());
        Writer writer(*file, UINT64_MAX);
        write(taken.program, known, writer);
        writer.stop(Ending::Finished);
    } catch (const std::exception&) {
        return;  // A cache that cannot be written is no error.
    }
}

ProgramSources Programs::edited(Id program, const Replacement& replacement) {
    // The processes' numbers start at 1, so these are free.
    const Id id = edits_.try_emplace({program, replacement.kernel}, edits_.size() + 1).first->second;
    if (known_.contains(id)) return known_[id].sources;
    Known edit = known_[program];
    edit.binary.clear();
    replace_kernel(edit.sources, replacement.kernel, replacement.text);
    const std::size_t unit = defining_unit(edit.sources, replacement.kernel);
    edit.folders.resize(edit.sources.units.size());
    edit.sources.units[unit].text = replacement.resolved(edit.folders[unit], edit.headers);
    edit.sources.id = id;
    return (known_[id] = std::move(edit)).sources;
}

void Programs::write(Id id, const Known& known, Writer& writer) {
    Build build{id, {}, known.sources.linked, known.sources.link_options};
    for (const auto& [text, options] : known.sources.units)
        build.units.push_back({writer.add_content(text), options, known.folders.at(build.units.size())});
    if (!known.binary.empty()) build.binary = writer.add_content(known.binary);
    writer.add(build);
}

void Programs::write(Id program, Writer& writer) {
    if (written_.insert(program).second) write(program, known_[program], writer);
}

bool Programs::is_unknown(Id program) const {
    const auto found = known_.find(program);
    return found == known_.end() || (found->second.sources.units.empty() && found->second.binary.empty());
}

}  // namespace klens::capture
