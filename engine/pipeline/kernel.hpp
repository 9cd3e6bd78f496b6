#pragma once

#include <map>
#include <memory>
#include <optional>

#include "device/program.hpp"
#include "graph/chain.hpp"
#include "pipeline/plan.hpp"
#include "pipeline/surface.hpp"
#include "pipeline/variant.hpp"

namespace klens {

/// What the driver says of a built kernel.
struct KernelInfo {
    std::size_t work_group_limit = 0;
    std::size_t preferred_multiple = 0;
    std::size_t local_bytes = 0;
    std::size_t private_bytes = 0;
    std::string build_log;
};

/// The values for one launch.
struct Bindings {
    Size size;  ///< What the launch covers.
    Size input_size;
    std::vector<Value> parameters;
    Formula::Variables variables;           ///< What formulas see, the derived values among them.
    std::map<std::string, Surface> images;  ///< By argument name, each in the form that its argument needs.
    std::map<std::string, cl::Buffer> buffers;
    std::optional<Size> group;  ///< In place of the pass's own shape, where the kernel allows that.

    /// The sum over `images`.
    [[nodiscard]] std::size_t picture_bytes() const;
};

/// The stage's settings and variables, for a launch over `input`; no pictures yet.
Bindings initial_bindings(const Stage& stage, Shape input, Form form);

/// Of a Scratch or Local argument. Throws Error.
std::size_t buffer_bytes(const Argument& buffer, const Formula::Variables& variables);

/// Of a Table argument. Throws Error.
std::vector<float> table_entries(const Argument& argument, const Formula::Variables& variables);

/// Sets in `variant` what follows from the bindings: constants, the item's shape and the pictures' depths.
void fix_values(Variant& variant, const Bindings& bindings);

/// For one of the engine's own kernels, which is launched outside any chain.
Variant plain_variant(const Stage& stage, const Bindings& bindings, Form form);

/// Boxes of work-items: left, top, right and bottom. See kernels/include/klens_slice.h.
struct Slice {
    cl_int4 up_to{{-1}};  ///< Negative for the whole launch.
    cl_int4 done{};
};

/// A built variant. One thread at a time may launch it.
class Kernel {
public:
    Kernel(const Context& context, Variant variant);

    /// The work-items that cover the picture, before rounding up to whole groups.
    [[nodiscard]] Size items_for(Size picture) const;

    /// Roughly how many of them the device runs at once.
    [[nodiscard]] std::size_t items_to_fill_device(const Bindings& bindings) const;
    /// Unset where the driver chooses.
    [[nodiscard]] std::optional<Size> group_shape(const Bindings& bindings) const;

    /// Enqueues the kernel and returns its event. Only a sliced variant heeds `slice`.
    cl::Event launch(const cl::CommandQueue& queue, const Bindings& bindings, const Slice& slice = {});

    /// Runs once on a scrap of a picture. PoCL compiles at the first launch, which would stall a real one.
    void warm_up(Bindings bindings);

    [[nodiscard]] const Variant& variant() const { return variant_; }
    [[nodiscard]] const Program& program() const { return program_; }
    [[nodiscard]] const std::shared_ptr<const KernelInfo>& info() const { return info_; }

private:
    struct Table {
        Formula::Variables variables;
        cl::Buffer buffer;
    };

    void set_arguments(const Bindings& bindings, const Slice& slice);
    const cl::Buffer& table(const Argument& argument, const Formula::Variables& variables);

    Context context_;
    Variant variant_;
    Program program_;
    cl::Kernel handle_;
    std::shared_ptr<const KernelInfo> info_;
    std::optional<Size> required_group_;
    std::size_t group_limit_ = 1;
    std::vector<std::size_t> side_limits_;
    cl::Sampler sampler_;
    std::map<std::string, Table> tables_;
};

}  // namespace klens
