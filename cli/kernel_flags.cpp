#include "kernel_flags.hpp"

#include <fmt/format.h>

#include "filter/binding_notes.hpp"
#include "support/text.hpp"

namespace klens {

void KernelFlags::add_to(CLI::App& command) {
    const auto add = [&](const char* flag, const char* type, const char* help,
                         const std::function<void(const std::string&)>& take) {
        command.add_option_function<std::string>(flag, take, help)
            ->type_name(type)
            ->trigger_on_parse()
            ->group("Other programs' kernels");
    };
    add("-D", "NAME[=VALUE]", "Define a macro for .cl files",
        [this](const std::string& text) { setup.add_define(text); });
    add("-I", "FOLDER", "Look for their headers there too", [this](const std::string& text) {
        if (std::error_code ignored; !std::filesystem::is_directory(text, ignored))
            throw UsageError(fmt::format("-I {}: there is no such folder", text));
        setup.add_include_folder(text, {});
    });
    add("--build-options", "TEXT", "As their host gives them to clBuildProgram",
        [this](const std::string& text) { setup.add_build_options(text, {}); });
    add("--bind", "ARG=DECLARATION",
        "Say what an argument gets, as in 'src=@bgra', or a launch's sizes, as in '@local(16, 16)'",
        [this](const std::string& text) { setup.add_bind(text, {}); });
    command.add_flag("--strict", strict, "Fail where a binding would be guessed")
        ->group("Other programs' kernels");
}

void KernelFlags::check_binds(const Chain& chain) const {
    for (const Bind& bind : setup.binds) {
        if (std::ranges::any_of(chain, [&](const Stage& stage) { return applies_to(bind, *stage.filter); }))
            continue;
        std::vector<std::string> names;
        for (const Stage& stage : chain) {
            for (const BindingNote& note : stage.filter->notes)
                names.push_back(note.name.empty() ? note.kernel + ':' : note.name + ',');
        }
        std::string known = join(names, " ");
        throw UsageError(fmt::format("--bind {} fits nothing: {}", shell_word(bind.text()),
                                     known.empty() ? "it is for .cl and .launch files"
                                                   : "there is " + known.substr(0, known.size() - 1)));
    }
}

void KernelFlags::review(const Chain& chain) const {
    check_binds(chain);
    std::vector<std::string> guesses;
    for (const Stage& stage : applied_stages(chain)) {
        for (const BindingNote* note : stage.guesses()) {
            std::string text = guess_text(*stage.filter, *note);
            if (std::ranges::count(guesses, text) == 0) guesses.push_back(std::move(text));
        }
    }
    if (strict && !guesses.empty()) throw Error("--strict refuses guesses:\n" + join(guesses, "\n"));
    for (const std::string& guess : guesses) fmt::print(stderr, "klens: {}\n", guess);
}

Stage KernelFlags::read(std::string_view spec) const {
    Stage stage = parse_spec(spec, setup);
    review({stage});
    return stage;
}

}  // namespace klens
