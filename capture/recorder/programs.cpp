// Programs and kernels as they are made, and the replacement of a kernel by the user's edit.
#include <algorithm>
#include <filesystem>

#include "format/building.hpp"
#include "recorder/recorder.hpp"

namespace klens::capture::recorder {
namespace {

std::string text_or_empty(const char* text) {
    return text != nullptr ? text : "";
}

/// A profile needs no sources.
bool wants_sources() {
    return Recorder::get().mode() == message::Mode::Everything || !Recorder::get().settings.replaced.empty();
}

void note_program(cl_program handle, ProgramObject program = {}) {
    if (handle == nullptr) return;
    const Locked recorder;
    program.id = recorder->new_id();
    recorder->programs[handle] = std::move(program);
}

void note_source(cl_program made, cl_context /*context*/, cl_uint count, const char** texts,
                 const std::size_t* lengths, cl_int* /*status*/) {
    std::string source;
    for (cl_uint i = 0; made != nullptr && wants_sources() && i < count; ++i)
        source += lengths != nullptr && lengths[i] != 0 ? std::string_view(texts[i], lengths[i]) : texts[i];
    // Some programs count the closing zero.
    std::erase(source, '\0');
    note_program(made, {.source = source});
}

cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                              const std::size_t* lengths, const unsigned char** binaries, cl_int* each_status,
                              cl_int* status) {
    if (Recorder::get().settings.refuse_binaries) {
        if (each_status != nullptr) std::fill_n(each_status, count, CL_INVALID_BINARY);
        if (status != nullptr) *status = CL_INVALID_BINARY;
        return nullptr;
    }
    cl_program made =
        driver().clCreateProgramWithBinary(context, count, devices, lengths, binaries, each_status, status);
    if (made == nullptr) return made;
    note_program(made, {.binary = {binaries[0], binaries[0] + (wants_sources() ? lengths[0] : 0)}});
    const Locked recorder;
    // It may be linked with no build.
    if (const ProgramObject& program = recorder->programs[made]; wants_sources())
        recorder->send(message::BuiltFromBinary{program.id, program.binary});
    return made;
}

/// Before the driver's call, whose callback may already make kernels.
void note_build(cl_program handle, const char* options, std::vector<NamedText> headers = {}) {
    const Locked recorder;
    ProgramObject& program = recorder->programs[handle];
    program.id = recorder->new_id();
    if (!wants_sources()) return;
    std::error_code ignored;
    if (program.source) {
        recorder->is_granted(message::Compiled{program.id,
                                               {*program.source, text_or_empty(options)},
                                               std::move(headers),
                                               std::filesystem::current_path(ignored)});
    } else if (!program.binary.empty()) {
        recorder->send(message::BuiltFromBinary{program.id, program.binary, text_or_empty(options)});
    }
}

using BuildCallback = void (*)(cl_program, void*);

cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                     BuildCallback done, void* data) {
    note_build(program, options);
    return driver().clBuildProgram(program, count, devices, options, done, data);
}

cl_int compile_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                       cl_uint header_count, const cl_program* headers, const char** names,
                       BuildCallback done, void* data) {
    std::vector<NamedText> texts;
    for (cl_uint i = 0; headers != nullptr && names != nullptr && i < header_count; ++i)
        texts.push_back({text_or_empty(names[i]), Locked()->programs[headers[i]].source.value_or("")});
    note_build(program, options, std::move(texts));
    return driver().clCompileProgram(program, count, devices, options, header_count, headers, names, done,
                                     data);
}

void note_link(cl_program made, cl_context /*context*/, cl_uint /*count*/, const cl_device_id* /*devices*/,
               const char* options, cl_uint input_count, const cl_program* inputs, BuildCallback /*done*/,
               void* /*data*/, cl_int* /*status*/) {
    note_program(made);
    if (made == nullptr || !wants_sources()) return;
    const Locked recorder;
    message::Linked linked{recorder->programs[made].id, {}, text_or_empty(options)};
    for (cl_program input : std::span(inputs, input_count))
        linked.inputs.push_back(recorder->programs[input].id);
    recorder->send(linked);
}

void note_binaries(cl_int status, cl_program program, cl_program_info name, std::size_t /*size*/, void* value,
                   std::size_t* /*size_out*/) {
    if (status != CL_SUCCESS || name != CL_PROGRAM_BINARIES || value == nullptr || !wants_sources()) return;
    std::vector<std::size_t> sizes(info<cl_uint>(driver().clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES));
    driver().clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizes.size() * sizeof sizes[0], sizes.data(),
                              nullptr);
    const Locked recorder;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        if (const char* binary = static_cast<char**>(value)[i]; binary != nullptr && sizes[i] != 0)
            recorder->send(message::BinaryTaken{recorder->programs[program].id, {binary, sizes[i]}});
    }
}

cl_uint argument_count(cl_kernel kernel) {
    return info<cl_uint>(driver().clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
}

/// Null if there is to be none, or if the collector has been told why there is none.
cl_kernel edited_kernel(cl_program program, cl_kernel original, KernelObject& object) {
    const std::optional<Message> answer = Locked()->ask(message::AskForEdit{object.program, object.name});
    const auto* sources = answer ? std::get_if<ProgramSources>(&*answer) : nullptr;
    if (sources == nullptr || sources->units.empty()) return nullptr;
    const BuildCalls calls{driver().clCreateProgramWithSource, driver().clBuildProgram,
                           driver().clCompileProgram,          driver().clLinkProgram,
                           driver().clGetProgramBuildInfo,     driver().clReleaseProgram};
    std::vector<cl_device_id> devices(
        info<cl_uint>(driver().clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES));
    driver().clGetProgramInfo(program, CL_PROGRAM_DEVICES, std::span(devices).size_bytes(), devices.data(),
                              nullptr);
    const BuildOutcome built = build_sources(
        calls, info<cl_context>(driver().clGetProgramInfo, program, CL_PROGRAM_CONTEXT), devices, *sources);
    cl_kernel kernel = nullptr;
    std::string cause = "does not build";
    if (built.program != nullptr) {
        kernel = driver().clCreateKernel(built.program, object.name.c_str(), nullptr);
        driver().clReleaseProgram(built.program);
        cause = kernel == nullptr ? "has no kernel of that name" : "has another number of arguments";
    }
    if (kernel == nullptr || argument_count(kernel) != argument_count(original)) {
        Locked()->ask(message::EditFailed{object.name, cause, built.program == nullptr ? built.log : ""});
        return nullptr;
    }
    object.program = sources->id;
    return kernel;
}

/// Returns the kernel that the program is to get.
cl_kernel note_kernel(cl_program program, cl_kernel kernel) {
    if (kernel == nullptr) return kernel;
    KernelObject object{
        text_info(driver().clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME), Locked()->programs[program].id,
        std::vector<Setting>(argument_count(kernel), Unrecorded{"was set through an extension"})};
    if (std::ranges::count(Recorder::get().settings.replaced, object.name) != 0) {
        if (cl_kernel edited = edited_kernel(program, kernel, object))
            driver().clReleaseKernel(std::exchange(kernel, edited));
    }
    Locked()->kernels[kernel] = std::move(object);
    return kernel;
}

cl_int create_kernels(cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count_out) {
    cl_uint count = 0;
    const cl_int status = driver().clCreateKernelsInProgram(program, room, kernels, &count);
    if (status != CL_SUCCESS) return status;
    for (cl_uint i = 0; kernels != nullptr && i < count; ++i) kernels[i] = note_kernel(program, kernels[i]);
    if (count_out != nullptr) *count_out = count;
    return status;
}

}  // namespace

void watch_programs(cl_icd_dispatch& table) {
    using Table = cl_icd_dispatch;
    constexpr auto sourceless = [](cl_program made, auto...) { note_program(made); };
    follow<&Table::clCreateProgramWithSource, note_source>(table);
    follow<&Table::clCreateProgramWithIL, sourceless>(table);
    follow<&Table::clCreateProgramWithBuiltInKernels, sourceless>(table);
    follow<&Table::clLinkProgram, note_link>(table);
    follow<&Table::clGetProgramInfo, note_binaries>(table);
    follow<&Table::clCloneKernel, [](cl_kernel made, cl_kernel original, cl_int*) {
        const Locked recorder;
        if (made != nullptr) recorder->kernels[made] = KernelObject(recorder->kernels[original]);
    }>(table);
    table.clCreateProgramWithBinary = create_from_binary;
    table.clBuildProgram = build_program;
    table.clCompileProgram = compile_program;
    table.clCreateKernelsInProgram = create_kernels;
    table.clCreateKernel = [](cl_program program, const char* name, cl_int* status) {
        return note_kernel(program, driver().clCreateKernel(program, name, status));
    };
}

}  // namespace klens::capture::recorder
