#pragma once

#include <fstream>
#include <functional>
#include <map>

#include "filter/cube.hpp"
#include "filter/reading.hpp"
#include "graph/preset.hpp"
#include "plan/evaluation.hpp"
#include "support/os.hpp"
#include "video/frame_reader.hpp"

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

inline void exercise_filter(const std::string& text, const std::filesystem::path& /*scrap*/) {
    const Stage stage(std::make_shared<Filter>(parse_filter(text, "any.cl")));
    result_shape({stage}, {{64, 48}}, Form::Gpu);
    for (const Parameter& parameter : stage.filter->parameters)
        demand(parameter.parse(parameter.format(parameter.default_value)) == parameter.default_value,
               "a default changes as text");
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
    const Y4mHeader& header = reader.header();
    demand(parse_y4m_header(header.line()).line() == header.line(), "a header changes when it is passed on");
    for (std::string frame; header.size.area() < 1U << 20U && reader.read(frame);)
        demand(frame.size() == header.layout.frame_bytes(header.size), "a frame has the wrong length");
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
        {"spec", {R"(convolve:matrix="1 2 1; 1/9 -4 2e1",normalize=false, offset=0.25)", exercise_spec}},
        {"preset",
         {R"({"format": "klens-preset", "version": 1, "chain": [{"filter": "gray", "values": {"weights": "bt709"}, "bypassed": true},
                        {"filter": "convolve", "kernel": "", "values": {"matrix": [[1, 2], [3, 4]], "normalize": false, "offset": 0.5}}]})",
          exercise_preset}},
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
