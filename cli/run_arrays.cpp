#include <fmt/format.h>

#include "analysis/output_array.hpp"
#include "run.hpp"
#include "support/text.hpp"

namespace klens {

ArraySaver::ArraySaver(const RunArguments& arguments, const Chain& chain) {
    std::vector<std::string> names;
    for (const Stage& stage : chain) {
        for (const Pass& pass : stage.filter->passes) {
            for (const Argument& argument : pass.arguments) {
                const auto* buffer = argument.as<gets::Buffer>();
                if (buffer != nullptr && buffer->shown != gets::Buffer::Shown::Never &&
                    std::ranges::count(names, buffer->name) == 0)
                    names.push_back(buffer->name);
            }
        }
    }
    const std::string known = names.empty()
                                  ? "there is none; declare one as with --bind 'NAME=[256] @zeroed @output'"
                                  : "there is " + join(names);
    const bool writes_picture =
        chain.empty() || std::ranges::any_of(chain.back().filter->passes, &Pass::result);
    takes_output_ =
        is_array_path(arguments.output) && !(writes_picture && names_picture_format(arguments.output));
    if (takes_output_ && (writes_picture || names.size() != 1))
        throw UsageError(
            fmt::format("-o {} is for a filter whose one output is an array. Otherwise add --save NAME={} to "
                        "a picture's -o; {}",
                        arguments.output, arguments.output, known));
    if (takes_output_) files_.emplace_back(names[0], arguments.output);
    for (const std::string& save : arguments.saves) {
        const std::size_t equals = save.find('=');
        if (equals == std::string::npos || !is_array_path(save.substr(equals + 1)))
            throw UsageError(fmt::format("--save takes NAME=FILE.npy or NAME=FILE.csv, not '{}'", save));
        const auto& [name, file] = files_.emplace_back(save.substr(0, equals), save.substr(equals + 1));
        if (std::ranges::count(names, name) == 0)
            throw UsageError(fmt::format("--save: no array output is called '{}'; {}", name, known));
        check_output(file, arguments.force ? std::vector<std::string>() : files_read_by(chain),
                     "add --force to overwrite it");
    }
}

void ArraySaver::save(const RunReport& report) const {
    const OutputArrays arrays = arrays_of(report.passes);
    for (const auto& [name, file] : files_) {
        const auto last = std::find_if(arrays.rbegin(), arrays.rend(),
                                       [&name = name](const auto& array) { return array->name == name; });
        if (last == arrays.rend())
            throw Error(fmt::format(
                "'{}' was not read back: its pass did not run, or it is large and lacks @output", name));
        write_file(file, encode_array(**last, file));
    }
}

}  // namespace klens
