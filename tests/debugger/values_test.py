"""Traces and pictures of small kernels, against values that are worked out here."""

import json
from pathlib import Path

from debugging import HERE, DebuggerTest, main, not_on_rusticl

PLAIN = """typedef struct { float low; int2 at; } Pair;
constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
#define FIRST -1
#define HALF(v) ((v) / 2)
float twice(float v) {
    return 2 * v;  // twice
}
kernel void k(read_only image2d_t src, write_only image2d_t dst,
              float gain)  //: 1.5 [0, 4]
{
    PLACE  // place
    float4 sum = 0;
    for (int i = FIRST; i <= -FIRST; i++)  // loop
        sum += read_imagef(src, edge, (int2)(x + i, y));  // sum
    Pair pair = {HALF(x), (int2)(x, y)};  // pair
    float table[3] = {1, 2, 3}, *entry = table + 1;  // table
    int turns = 0;
    while (turns < x % 4) ++turns;  // turns
    if (x > 20)  // branch
        pair.low = twice(*entry);  // right
    else
        pair.low = twice(entry[1]);  // left
    printf("");
    write_imagef(dst, (int2)(31 - x, y), (float4)(sum.xyz / 3 * gain, 1));  // write
}
"""

LANES = """#include "klens.h"
//: @item(1, 2)
kernel void k(Input src, Output dst) {
    for (int row = 0; row < 2; ++row) {
        const int x = item_x(), y = item_y() + row;
        Pixels p = load(src, x + 1, y);  // load
        const lane sum = p.r + p.g;  // sum
        p.b = sum * 0.5f;
        store(dst, x, y, p);  // store
    }
}
"""

PASSES = """//: @pass @group(8, 1)
kernel void mirror(read_only image2d_t src, write_only image2d_t mirrored) {
    local float4 row[8];
    PLACE
    row[get_local_id(0)] = read_imagef(src, (int2)(x, y));
    barrier(CLK_LOCAL_MEM_FENCE);
    const float4 other = row[7 - get_local_id(0)];  // other
    write_imagef(mirrored, (int2)(x, y), other);
}
//: @pass
kernel void halve(global const uchar4* mirrored, global uchar4* dst, int width) {
    const int i = get_global_id(1) * width + get_global_id(0);
    const uchar4 p = mirrored[i];  // bytes
    dst[i] = (uchar4)(p.x / 2, p.yzw);
}
"""

UNUSUAL = """#pragma OPENCL EXTENSION cl_khr_byte_addressable_store : enable
#define PASTE(a, b) a##b
#define CALL PASTE
typedef union { uint word; uchar bytes[4]; } Both;
typedef struct Box { int side[2]; struct { short deep; } inner; } Box;
int later(int);
static int __attribute__((overloadable)) size(float v) { return 1; }
static int __attribute__((overloadable)) size(int2 v) { return v.x; }
void fill(int rows[2][2], Box* box) { rows[1][0] = 20, box->inner.deep = 3; (*box).side[1] = 6; }
kernel void unused(global int* never) { *never = 0; }
kernel __attribute__((reqd_work_group_size(8, 2, 1))) void
k(read_only image2d_t src, write_only image2d_t dst) {
    #pragma OPENCL FP_CONTRACT OFF
    PLACE
    const int count = 8 / 4;
    int rows[count][2], CALL(to,
        tal) = size(1.0f) + size((int2)(x, y));
    Box box = {.side = {0, 0}}, copy;
    fill(rows, &box);
    copy = box;
    local int shared;
    if (get_local_id(0) + get_local_id(1) == 0) shared = 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    switch (x % 3) { case 4 / 2: total += 0[rows[1]]; break; default: total = -1; }
#undef CALL
    int n = 0;
again:
    if (++n < 4) goto again;
    do total += copy.inner.deep; while (0);
    Both both; both.word = 0x700;
    const int* either = x > 1 ? &copy.side[1] : 0;
    __attribute__((opencl_unroll_hint)) for (;;) { total += either ? *either : 0; break; }
    total = ({ int own = total; own + shared; }) + both.bytes[1] + later(n);  // total
    write_imagef(dst, (int2)(x, y), (float4)(as_float(as_int(total / 64.0f) & INT_MAX), isnan(NAN), sizeof(n++), 1));
}
int later(int v) { return v; }
"""


class Values(DebuggerTest):
    def test_a_plain_kernel(self) -> None:
        at = self.write(PLAIN)
        report = self.report("--at", "25,3", spec="k.cl:gain=2")
        self.assertEqual((report["passes"][0]["work_item"], report["cut_short"], report["changes_pixels"]), ([6, 3], False, False))
        self.assertEqual({step["file"] for step in report["steps"]}, {str(Path("k.cl").resolve())})
        self.assertEqual(self.values(report, at["loop"], "i"), [-1, 0, 1, 2])
        self.assert_close(self.values(report, at["sum"], "sum"), [[red / 255, n * 48 / 255, n * 0.2, n] for n, red in ((1, 40), (2, 88), (3, 144))])
        self.assertEqual([self.values(report, at["pair"], name) for name in ("pair", "pair.at")], [[[3, 6, 3]], [[6, 3]]])
        self.assertEqual([self.values(report, at["table"], name) for name in ("table", "entry")], [[[1, 2, 3]], [1]])
        self.assertEqual(self.values(report, at["turns"], "turns"), [1, 2])
        self.assertEqual([step["line"] for step in report["steps"]][-6:], [at["left"], at["twice"] - 1, at["twice"], at["left"], at["write"] - 1, at["write"]])
        self.assertNotIn(at["right"], [step["line"] for step in report["steps"]])
        self.assertEqual(self.values(report, at["twice"], "return"), [6])
        self.assert_close(self.values(report, at["write"], "dst"), [[96 / 255, 96 / 255, 0.4, 1]])
        self.assertEqual([(read["argument"], read["x"], read["y"]) for read in report["reads"]], [("src", x, 3) for x in (5, 6, 7)])
        self.assertRegex(self.klens("debug", "in.ppm", "-f", "k.cl", "--at", "25,3").stdout, r"k.cl:15 +Pair pair = .* pair = {low 3, at \(6, 3\)}")

        self.assertEqual(self.picture("--watch", f"{at['pair']}:pair.at.x * FIRST + HALF(y)"),
                         [[[x - 31 + y // 2] * 3 for x in range(32)] for y in range(16)])
        self.assertEqual([pixel[3] for pixel in self.picture("--watch", f"k.cl:{at['right']}:pair.low")[0]], 11 * [1] + 21 * [0])
        self.assertEqual([pixel[0] for pixel in self.picture("--watch", f"{at['twice']}:v")[0]], 11 * [2] + 21 * [3])
        self.assertEqual([pixel[0] for pixel in self.picture("--count", at["sum"])[0]], 32 * [3])
        self.assertEqual([x for x, pixel in enumerate(self.picture("--branches", at["branch"])[5]) if pixel[0]], [10, 11])

    def test_lanes_show_the_pixel(self) -> None:
        at = self.write(LANES)
        for form in "cpu", "gpu", "gpu-buffers":
            report = self.report("--at", "21,5", "--form", form)
            self.assertEqual(report["passes"][0]["lane"], 5 if form == "cpu" else None)
            self.assertEqual([step.get("other_pixel", False) for step in report["steps"] if step["line"] == at["sum"]], [True, False])
            self.assert_close(self.values(report, at["load"], "p")[1], [176 / 255, 80 / 255, 0.2, 1])
            self.assert_close(self.values(report, at["store"], "dst")[1], [176 / 255, 80 / 255, 128 / 255, 1])
            self.assertEqual([(read["x"], read["y"]) for read in report["reads"]], [(22, 4), (22, 5)])
            self.assert_close([[pixel[0] for pixel in row] for row in self.picture("--watch", f"{at['sum']}:sum", "--form", form)],
                              [[(8 * min(x + 1, 31) + 16 * y) / 255 for x in range(32)] for y in range(16)])

    def test_passes_with_a_barrier_and_buffers(self) -> None:
        at = self.write(PASSES)
        report = self.report("--at", "10,2")
        self.assertEqual([each["name"] for each in report["passes"]], ["mirror", "halve"])
        self.assert_close(self.values(report, at["other"], "other"), [[104 / 255, 32 / 255, 0.2, 1]])
        self.assertEqual(self.values(report, at["bytes"], "p"), [[104, 32, 51, 255]])
        self.assertEqual([(read["argument"], read["x"], read["y"]) for read in report["reads"]], [("src", 10, 2), ("mirrored", 10, 2)])
        self.assertEqual({step["pass"] for step in self.report("--at", "10,2", "--pass", "mirror")["steps"]}, {"mirror"})
        self.assertEqual(self.picture("--watch", f"{at['other']}:get_local_id(0)")[0][10][0], 2)

    def test_unusual_c_keeps_its_meaning(self) -> None:
        at = self.write(UNUSUAL)
        report = self.report("--at", "5,1", "--faults", spec="k.cl:kernel=k")
        self.assertEqual((report["faults"], report["changes_pixels"]), ([], False))
        self.assertEqual(self.values(report, at["total"], "total"), [1 + 5 + 20 + 3 + 6 + 2 + 7 + 4])

    def test_two_builds_part_at_a_line(self) -> None:
        at = self.write(PLAIN)
        self.write("// A line more.\n" + PLAIN.replace("sum += read", "sum += (x == 9 && y == 4 && i == 0 ? 0.5f : 1.0f) * read"), "old.cl")
        report = self.report("--against", "old.cl")
        self.assertEqual((report["passes"][0]["pixel"], report["parting"]["line"]), ([22, 4], at["sum"]))
        self.assertRegex(report["parting"]["message"], r"sum is \(0.5333\d*, .*, 2\), and \(0.392\d*, .*, 1.5\) in old")
        self.assertNotIn("parting", self.report("--against", "old.cl", "--at", "0,0"))

    @not_on_rusticl("loops end after 65535 turns")
    def test_a_long_trace_is_cut_and_a_changed_result_is_said(self) -> None:
        self.write("""kernel void k(write_only image2d_t dst) { PLACE
            uint seed = 1;
            for (int i = 0; i < (x + y == 0 ? 200000 : 1); ++i) seed = seed * 3 + 1;
            write_imagef(dst, (int2)(x, y), (float4)(seed % 2, x == 1 ? __LINE__ == 4 : 0, 0, 1)); }""")
        report = self.report("--at", "0,0")
        self.assertEqual((len(report["steps"]), report["cut_short"], report["changes_pixels"]), (100_000, True, True))
        self.assertIn("changes 16 of the 512 pixels of k, by up to 1 of white", report["notes"][0])

    @not_on_rusticl("loops end after 65535 turns")
    def test_a_long_trace_keeps_to_its_pixel(self) -> None:
        at = self.write("""//: @global(1, 1)
            kernel void k(write_only image2d_t dst) {
                for (int y = 0; y < 16; ++y)
                    for (int x = 0; x < 32; ++x) {
                        int sum = 0;
                        for (int i = 0; i < 500; ++i) sum += x + y;  // sum
                        write_imagef(dst, (int2)(x, y), sum / 30000.0f);
                    } }""")
        report = self.report("--at", "30,14")
        self.assertEqual((self.values(report, at["sum"], "sum"), report["cut_short"]), ([44 * (i + 1) for i in range(500)], False))
        self.assertIn("left out", report["notes"][0])

    def test_a_captured_launch(self) -> None:
        fixture = HERE.parent / "data" / "capture-1.klcap"
        report = json.loads(self.klens("debug", fixture, "--launch", "reverse", "--at", "3,0", "--json").stdout)
        self.assertEqual({step["file"] for step in report["steps"]}, {"reverse.cl"})
        self.assertEqual(report["changes_pixels"], False)
        self.assertEqual(self.klens("debug", fixture, "--launch", "shift").stdout, "No fault found.\n")

    def test_wrong_usage_names_its_cause(self) -> None:
        at = self.write(PLAIN)
        for flags, status, cause in [
                (["--at", "32,0"], 2, "outside the picture, which is 32x16"), (["--at", "3"], 2, "--at takes X,Y"),
                (["--watch", "sum", "-o", "a.exr"], 2, "LINE:EXPRESSION"), (["--watch", "9:x"], 2, "--output"),
                (["--watch", "1:x", "-o", "a.exr"], 2, "no code at k.cl:1"), (["--at", "0,0", "--pass", "no"], 2, "passes that run are k"),
                (["--watch", f"{at['place']}:pair", "-o", "a.exr"], 1, "undeclared identifier 'pair'"),
                (["--watch", f"{at['pair']}:turns); }} void f(", "-o", "a.exr"], 1, "is not an expression"),
                (["--watch", f"{at['pair']}:pair.low++", "-o", "a.exr"], 1, "would change a variable"),
                (["--watch", f"{at['pair']}:src", "-o", "a.exr"], 1, "no number"), (["--count", "12", "-o", "in.ppm"], 2, "in.ppm")]:
            self.assertIn(cause, self.klens("debug", "in.ppm", "-f", "k.cl", *flags, status=status).stderr)
        self.assertFalse(Path("a.exr").exists())


if __name__ == "__main__":
    main()
