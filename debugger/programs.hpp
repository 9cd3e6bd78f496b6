#pragma once

#include "debugger/subject.hpp"
#include "syntax/instrumentation.hpp"

namespace klens::debug {

struct InstrumentedProgram {
    Instrumentation::Purpose purpose{};
    InstrumentedSource source;
    cl::Kernel kernel;
};

/// The instrumented programs that were last used on one context.
class Programs {
public:
    explicit Programs(Context context) : context_(std::move(context)) {}

    /// Null if there is nothing to find. Throws Error.
    std::shared_ptr<InstrumentedProgram> get(const Subject& subject, const Instrumentation& wanted);
    [[nodiscard]] const Context& context() const { return context_; }

private:
    const Macros& macros_for(const Subject& subject);
    [[nodiscard]] cl::Kernel build(const Subject& subject, const InstrumentedProgram& program,
                                   const std::string& options) const;

    Context context_;
    std::map<std::string, Macros> macros_;
    std::map<std::string, std::shared_ptr<InstrumentedProgram>> built_;
};

}  // namespace klens::debug
