#include "pipeline/device_reading.hpp"

#include <fmt/format.h>

#include "device/program.hpp"
#include "support/text.hpp"

namespace klens {

/// No query lists a compiler's macros, so a kernel writes them out, a line each.
Macros compiler_macros(const Context& context, const std::vector<std::string>& names,
                       const std::string& options) {
    constexpr std::size_t longest = 200;
    std::string source = fmt::format(
        "#define KLENS_CPU {:d}\n#define QUOTE(text) #text\n#define VALUE(macro) QUOTE(macro)\n"
        "int put(global char* text, int at, constant char* more) {{\n"
        "    for (int i = 0; i < {} && more[i] != 0; ++i) text[at++] = more[i];\n    return at;\n}}\n"
        "kernel void macros(global char* text) {{\n    int at = 0;\n",
        context.form() == Form::Cpu, longest);
    for (const std::string& name : names)
        source += fmt::format(
            "#ifdef {0}\n    at = put(text, at, \"=\" VALUE({0}));\n#endif\n    text[at++] = '\\n';\n", name);
    const BuiltProgram program(context, source + "}\n", options, "the probe of the compiler's macros");
    std::string text(names.size() * (longest + 1), '\0');
    const cl::Buffer buffer(context.handle, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, text.size(),
                            text.data());
    cl::Kernel kernel(program.handle(), "macros");
    kernel.setArg(0, buffer);
    context.queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(1));
    context.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, text.size(), text.data());
    program.store();

    const std::vector<std::string_view> lines = lines_of(text);
    Macros macros;
    for (std::size_t i = 0; i < names.size(); ++i)
        macros[names[i]] =
            lines.at(i).empty() ? std::nullopt : std::optional<std::string>(lines[i].substr(1));
    return macros;
}

void DeviceReadings::apply(Stage& stage) {
    constexpr std::size_t most_kept = 64;
    const Filter& filter = *stage.filter;
    if (filter.fault || (filter.outline().device_macros.empty() && filter.recipe.setup.defines.empty()))
        return;
    if (filters_.size() > most_kept) filters_.clear();
    auto& read =
        filters_[filter.source_digest + filter.spec_name() + HostSetup{macro_settings(stage)}.definitions()];
    if (!read) {
        const std::vector<std::string>& names = filter.outline().device_macros;
        const std::string options = join(filter.recipe.setup.options, " ");
        Macros& device = macros_[join(names) + options];
        if (device.empty() && !names.empty()) device = compiler_macros(context_, names, options);
        read = with_macro_settings(stage, device);
    }
    if (read == stage.filter) return;
    const std::optional<Tuning> tuning = stage.tuning;
    stage = stage.with_filter(read);
    stage.tuning = tuning;
}

}  // namespace klens
