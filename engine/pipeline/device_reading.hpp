#pragma once

#include "device/context.hpp"
#include "graph/chain.hpp"

namespace klens {

/// Which of those macros the device's compiler defines, with those options. Throws Error.
Macros compiler_macros(const Context& context, const std::vector<std::string>& names,
                       const std::string& options);

/// Reads a filter again where its signatures depend on the device's macros, or its settings change a -D.
class DeviceReadings {
public:
    explicit DeviceReadings(Context context) : context_(std::move(context)) {}

    /// Throws Error.
    void apply(Stage& stage);

private:
    Context context_;
    std::map<std::string, Macros> macros_;  ///< By the names that were asked for, and the options.
    std::map<std::string, std::shared_ptr<const Filter>> filters_;
};

}  // namespace klens
