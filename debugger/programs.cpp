#include "debugger/programs.hpp"

#include <fmt/format.h>

#include "device/program.hpp"
#include "pipeline/device_reading.hpp"
#include "support/embedded.hpp"
#include "support/text.hpp"
#include "syntax/reader.hpp"

namespace klens::debug {
namespace {

/// Those that the source's conditionals ask about, and that a driver might define.
std::vector<std::string> macros_in_question(std::string_view source) {
    std::set<std::string> names{"__OPENCL_VERSION__", "__OPENCL_C_VERSION__", "__ENDIAN_LITTLE__",
                                "cl_khr_fp64"};
    constexpr std::array starts{"__",   "cl_",  "CL_",  "CLK_", "FP_",      "POCL", "M_",
                                "FLT_", "DBL_", "INT_", "NAN",  "INFINITY", "NULL", "MAXFLOAT"};
    bool continues = false;
    for (const std::string_view line : lines_of(source)) {
        if (!continues && !trim(line).starts_with('#')) continue;
        const std::vector<std::string_view> words = words_of(line, " \t#()!&|<>=+-*/\\,?:");
        if (!continues && (words.empty() || !(words[0].starts_with("if") || words[0] == "elif"))) continue;
        continues = line.ends_with('\\');
        for (const std::string_view word : words) {
            const bool is_name =
                std::ranges::all_of(word, [](char c) { return std::isalnum(c & 0x7F) != 0 || c == '_'; });
            if (is_name && !word.starts_with("__has_") &&
                std::ranges::any_of(starts, [&](const char* start) { return word.starts_with(start); }))
                names.emplace(word);
        }
    }
    return {names.begin(), names.end()};
}

}  // namespace

const Macros& Programs::macros_for(const Subject& subject) {
    const std::vector<std::string> names = macros_in_question(subject.source);
    const std::string options = join(subject.options, " ");
    Macros& macros = macros_[join(names) + options];
    if (macros.empty()) macros = compiler_macros(context_, names, options);
    return macros;
}

cl::Kernel Programs::build(const Subject& subject, const InstrumentedProgram& program,
                           const std::string& options) const {
    constexpr std::array purposes{"TRACE", "FAULTS", "BARRIERS", "WATCH", "COUNT", "BRANCHES"};
    std::string text = fmt::format("#define KDB_LANES {}\n", program.source.has_lanes ? cpu_lanes : 1);
    for (std::size_t i = 0; i < purposes.size(); ++i)
        text += fmt::format("#define KDB_{} {:d}\n", purposes.at(i),
                            i == static_cast<std::size_t>(program.purpose));
    text.append(find_embedded(embedded_kernels(), "include/klens_debug.h").value())
        .append(program.source.text);
    ActivityReporter reporter(context_.options.activity);
    reporter.report(Phase::Building, subject.name);
    if (context_.options.activity != nullptr) ++context_.options.activity->programs_built;
    const std::string name = "the debugger's copy of " + subject.name.text();
    return {subject.link ? subject.link(text, options) : BuiltProgram(context_, text, options, name).handle(),
            subject.name.kernel.c_str()};
}

std::shared_ptr<InstrumentedProgram> Programs::get(const Subject& subject, const Instrumentation& wanted) {
    constexpr std::size_t most_kept = 64;
    std::string options = "-w";
    for (const std::string& option : subject.options) options += option == "-Werror" ? "" : ' ' + option;
    // The copy needs more registers, and a work-group has only so many.
    if (const Extent group = subject.group.value_or(Extent{});
        group[0] * group[1] * group[2] > 256 && context_.device.lists_extension("cl_nv_compiler_options"))
        options += " -cl-nv-maxrregcount=64";
    const std::string key =
        fmt::format("{} {} {} {} {} {} {}", digest(subject.source), options, subject.name.kernel,
                    static_cast<int>(wanted.purpose), wanted.line.file, wanted.line.line, wanted.expression);
    if (const auto known = built_.find(key); known != built_.end()) return known->second;
    auto program = std::make_shared<InstrumentedProgram>(InstrumentedProgram{
        wanted.purpose, instrument_source({subject.source, subject.options, macros_for(subject),
                                           subject.name.kernel, wanted})});
    if (!program->source.text.empty()) program->kernel = build(subject, *program, options);
    if (built_.size() >= most_kept) built_.clear();
    return built_[key] = program->source.text.empty() ? nullptr : program;
}

}  // namespace klens::debug
