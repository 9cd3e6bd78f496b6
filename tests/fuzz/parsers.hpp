#pragma once

#include <fstream>
#include <functional>
#include <map>

#include "filter/cube.hpp"
#include "filter/launch_file.hpp"
#include "filter/reading.hpp"
#include "filter/table_file.hpp"
#include "fuzz/captures.hpp"
#include "graph/graph_text.hpp"
#include "graph/preset.hpp"
#include "plan/planner.hpp"
#include "support/os.hpp"
#include "video/frame_reader.hpp"
#include "video/y4m.hpp"

// What must hold for any input to the parsers. Each may throw Error, and throws anything else only if it is
// at fault.
namespace klens::test {

inline void demand(bool holds, const char* what) {
    if (!holds) throw std::logic_error(what);
}

struct Parser {
    std::string sample;  ///< One that it accepts, to start from.
    /// `scrap` is a file that it may overwrite.
    std::function<void(const std::string& text, const std::filesystem::path& scrap)> exercise;
};

inline void write_scrap(const std::filesystem::path& scrap, const std::string& text) {
    std::ofstream(scrap, std::ios::binary) << text;
}

/// With an argument of each kind, for launch files to bind.
inline std::shared_ptr<const Filter> load_kernels_for_launches() {
    return std::make_shared<Filter>(
        parse_filter(R"(typedef struct { float gain; int2 at; float knots[2]; } Params;
kernel void a(global const uchar* src, int step, write_only image2d_t dst, Params p, sampler_t s) {}
//: @pass
kernel void b(read_only image2d_t src, global float* dst) {}
kernel void c(read_only image3d_t lut, constant short* t, local float* tile, global uint* hist) { hist[0] = 1; })",
                     "/nowhere/any.cl"));
}

inline void exercise_filter(const std::string& text, const std::filesystem::path& /*scrap*/) {
    const Stage stage(std::make_shared<Filter>(parse_filter(text, "any.cl")));
    result_shape({stage}, {{64, 48}}, Form::Gpu);
    for (const Parameter& parameter : stage.filter->parameters)
        demand(parameter.parse(parameter.format(parameter.default_value)) == parameter.default_value,
               "a default changes as text");
}

inline void exercise_graph(const std::string& text, const std::filesystem::path& /*scrap*/) {
    const Chain graph = parse_graph(text);
    const std::string written = format_graph(graph);
    demand(format_graph(parse_graph(written)) == written, "a graph changes as text");
    result_shape(graph, {{64, 48}}, Form::Gpu);
}

/// Each of its lines must survive being written out.
inline void exercise_launch(const std::string& text, const std::filesystem::path& /*scrap*/) {
    const Recipe recipe = parse_launch_file(text, "/nowhere/any.launch");
    HostSetup again;
    for (const Define& define : recipe.setup.defines) again.add_define(define.text());
    for (const std::string& option : recipe.setup.options) again.add_build_options(option, {});
    demand(again.defines == recipe.setup.defines && again.options == recipe.setup.options,
           "an option changes as text");

    static const Filter kernels = *load_kernels_for_launches();
    const Stage stage(std::make_shared<Filter>(bind_filter({.name = "any",
                                                            .file = "/nowhere/any.launch",
                                                            .recipe = recipe,
                                                            .source = kernels.source,
                                                            .outlines = kernels.outlines})));
    demand(parse_launch_file(launch_file_text(*stage.filter, "/nowhere"), "/nowhere/any.launch").launches ==
               recipe.launches,
           "a launch file changes when it is saved");
    FusedFilters fused;
    make_plan({{.source = {{64, 48}}, .chain = {stage}}}, {}, {}, fused);
}

inline void exercise_table(const std::string& text, const std::filesystem::path& /*scrap*/) {
    const NumberArray table = parse_table(text);
    demand(product_of(table.shape) == table.numbers.size(), "a table's shape does not match its numbers");
}

inline void exercise_spec(const std::string& text, const std::filesystem::path& /*scrap*/) {
    const Stage stage = parse_spec(text);
    demand(parse_spec(format_spec(stage)) == stage, "a SPEC changes when it is written out");
    result_shape({stage}, {{64, 48}}, Form::Cpu);
}

inline void exercise_preset(const std::string& text, const std::filesystem::path& scrap) {
    write_scrap(scrap, text);
    const Chain chain = load_preset(scrap);
    save_preset(chain, scrap);
    demand(load_preset(scrap) == chain, "a preset changes when it is saved");
}

inline void exercise_y4m(const std::string& text, const std::filesystem::path& scrap) {
    write_scrap(scrap, text);
    InputFile file(scrap);
    FrameReader reader(file);
    const auto header_of = [](const ClipInfo& clip) {
        return y4m_header(clip, std::get<VideoFormat>(clip.encoding.value()));
    };
    const ClipInfo& clip = reader.info();
    demand(header_of(parse_y4m_header(header_of(clip))) == header_of(clip),
           "a header changes when it is passed on");
    if (clip.size.area() >= 1U << 20U) return;
    std::string frame(frame_bytes(clip.encoding.value(), clip.size), '\0');
    while (reader.next([&] { return std::span(frame); }))
        demand(picture_of(frame, clip.size, std::get<VideoFormat>(*clip.encoding)).size() == clip.size,
               "a frame has the wrong size");
}

inline void exercise_cube(const std::string& text, const std::filesystem::path& /*scrap*/) {
    const std::vector<float> numbers = parse_cube(text);
    const auto side = static_cast<std::size_t>(numbers.at(1));
    demand(numbers.size() == 14 + 3 * (static_cast<std::size_t>(numbers[0]) + side * side * side),
           "a kernel would read beyond the table");
}

inline const std::map<std::string, Parser>& parsers() {
    static const std::map<std::string, Parser> all{
        {"filter",
         {R"(#define N 2  //: @tune(1, 4)
#define IMAGE(a) a##_only image2d_t
#if defined(N) && N > 1
typedef float real;
#endif
/// Says what it does.
//: @pass @size(width / N, height) @item(1, N) @reach(r) @when(on)
kernel void a(IMAGE(read) src, IMAGE(write) mid, //: @compact
    int r, //: 3 [0, 9] @specialize Help
    real s, //: = exp(-r)
    int on, //: true
    float4 tint, //: #ff8000
    int how, //: one {one, two}
    constant float* m, //: (1 2; 3 4) @matrix
    constant float* w) //: [r + 1] = i * s
{ int y = get_global_id(0); }
//: @pass
kernel void b(read_only image2d_t mid, global uchar* out, float2 at) //: (0.5, 0.5) @point
{ out[3 * get_global_id(0) + 2] = 0; })",
          exercise_filter}},
        {"launch",
         {R"(klens-launch 1
description Two steps
source any.cl
define N=4 //: [1, 9]
options -cl-mad-enable -D "T=unsigned int" -I inc
launch a @size(height, width) @local(8, 8)
  src: @input @bgra @pitch(4 * src.width + 8) @offset(4)
  step: = src.pitch
  dst: @y(bt709) @as(mid)
  p.gain: 2 [0, 4]
  p.knots: (1, 2)
  s: @sampler(linear, normalized, mirror)
# A comment
launch b @global(width * height)
  src: @as(mid)
  dst: @output @rgb @planar @range(-1, 1)
launch c @global(4, 4, 4)
  lut: [2, 2, 2] = i / 7
  t: (1 2; 3 4) @matrix
  tile: [N * N]
  hist: [16] @zeroed @output
)",
          exercise_launch}},
        {"table", {encode_npy({{Scalar::Int, 1, 2}, {2, 3}, {1, -2, 3, 4, 5, 6}}), exercise_table}},
        {"spec", {R"(convolve:matrix="1 2 1; 1/9 -4 2e1",normalize=false, offset=0.25)", exercise_spec}},
        {"graph",
         {"[in][b]blend:mode=add[a]; split[c][d];[c]convolve:matrix=1 2;3 4,gray[b];[a][d]blend,invert[out]",
          exercise_graph}},
        {"preset",
         {R"({"format": "klens-preset", "version": 1, "chain": [{"filter": "gray", "values": {"weights": "bt709"}, "bypassed": true},
                        {"filter": "convolve", "kernel": "", "values": {"matrix": [[1, 2], [3, 4]], "normalize": false, "offset": 0.5}}]})",
          exercise_preset}},
        {"capture",
         {sample_entries,
          [](const std::string& text, const std::filesystem::path&) { exercise_capture(text); }}},
        {"y4m",
         {"YUV4MPEG2 W3 H2 F30000:1001 Ip A1:1 C420mpeg2 XCOLORRANGE=FULL\nFRAME\n0123456789FRAME "
          "Ip\n0123456789",
          exercise_y4m}},
        {"cube",
         {"TITLE \"a\"\n# b\nLUT_1D_SIZE 2\nLUT_3D_SIZE 2\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 1 1 1\n0 0 0\n1 1 1\n"
          "0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n",
          exercise_cube}}};
    return all;
}

}  // namespace klens::test
