"""A planted fault of each kind is reported at its line. The debugger launches no kernel that strays, so all
but the last class are safe on a GPU."""

import json
import os
import unittest

from debugging import DebuggerTest, Json, main, not_on_rusticl

GROUPS = """//: @local(16, 1)
IMAGES {
    PLACE
    const int i = get_local_id(0);
    local float4 t[17];
    t[i] = read_imagef(src, (int2)(x, y));
    barrier(CLK_LOCAL_MEM_FENCE);
    BODY
    write_imagef(dst, (int2)(x, y), t[0]);
}
"""


class Planted(DebuggerTest):
    def assert_faults(self, source: str, wanted: dict[str, tuple[str, str]], *flags: str) -> None:
        """By a line's name: its check, and some of its message."""
        at = self.write(source)
        faults: list[Json] = self.report(*flags, status=int(bool(wanted)))["faults"]
        self.assertEqual(sorted((fault["line"], fault["check"]) for fault in faults), sorted((at[name], each[0]) for name, each in wanted.items()), faults)
        for name, (_, words) in wanted.items():
            message = next(fault["message"] for fault in faults if fault["line"] == at[name])
            self.assertRegex(message, f"k.cl:{at[name]}\\b")
            self.assertIn(words, message)


class Faults(Planted):
    def test_nan_is_found_where_it_is_born(self) -> None:
        self.assert_faults("""float root(float v) {
                return sqrt(v);  // root
            }
            IMAGES { PLACE
                float least = INFINITY, a = x == 5 && y == 2 ? -4 : 1, b = y == 9 ? 0 : 2, c = y == 12 ? 1e30f : 1;
                least = fmin(least, root(a) * 2 + 1);
                least += 3 / b;  // quotient
                least -= c * c;  // overflow
                write_imagef(dst, (int2)(x, y), clamp(least, 0.0f, 1.0f)); }""",
                           {"root": ("nan", "sqrt(v), with v = -4. First in work-item (5, 2)"), "quotient": ("nan", "Infinity is born"),
                            "overflow": ("nan", "c = 1e+30")}, "--build-options=-cl-mad-enable")

    def test_a_choice_between_lanes_may_drop_a_nan(self) -> None:
        self.assert_faults("""#include "klens.h"
            kernel void k(Input src, Output dst) {
                Pixels p = load(src, item_x(), item_y());
                p.b = p.r > 0.0f ? p.g / p.r : 0.0f;
                p.a = lane_sqrt(0.96f - p.r);  // root
                store(dst, item_x(), item_y(), p); }""", {"root": ("nan", "0.96f - p.r = -0.0125")})

    def test_accesses_outside(self) -> None:
        self.assert_faults("""float last(const float* all, int count) {
                return all[count];  // private
            }
            global uchar4* row(global uchar4* all, int at) { return all + at; }
            constant int steps[3] = {1, 2, 3};
            kernel void k(read_only image2d_t src, global uchar4* dst, int width) { PLACE
                float own[4] = {x, y, 2, 3};
                const float4 p = read_imagef(src, (int2)(x + 1, y));  // image
                global uchar4* line = row(dst, y * width);
                line[x + (x == 3 && y == 2) * 100000000] = (uchar)(p.x + (last(own, x == 7 ? 4 : 3) > 0));  // far
                own[0] = vload4(0, (global uchar*)dst + 4 * (y * width + x) + 1).x;  // vector
                own[1] = steps[y / 5];  // constant
            }""", {"private": ("access", "reads outside 'own' at k.cl:2: index 4, and its size is 4. First in work-item (7, 0)"),
                   "image": ("access", "pixel (32, 0), and its size is 32x16. First in work-item (31, 0)"),
                   "far": ("access", "writes outside 'dst' at k.cl:10: index 100000067, and its size is 512. First in work-item (3, 2)"),
                   "vector": ("access", "index 511 to 512"), "constant": ("access", "index 3, and its size is 3")})

    def test_local_memory(self) -> None:
        self.assert_faults(GROUPS.replace("BODY", """const float4 next = t[i + 1];  // unwritten
            if (x == 20) t[i + 13] = next;  // outside"""),
                           {"unwritten": ("unwritten", "index 16 of 't', whose size is 17. First in work-item (15, 0)"),
                            "outside": ("access", "index 17, and its size is 17")})

    def test_barriers(self) -> None:
        reduction = """for (int step = 8; step > 0; step /= 2) {
                if (i < step) { t[i] += t[i + step];
                    barrier(CLK_LOCAL_MEM_FENCE);  // barrier
                } }"""
        self.assert_faults(GROUPS.replace("BODY", reduction), {"barrier": ("race", "15 arrivals in a work-group of 16")})
        # All work-items agree on this, but only if they wait.
        self.assert_faults(GROUPS.replace("BODY", """while (t[15].x < 2) {
            barrier(CLK_LOCAL_MEM_FENCE); t[i] += 1; barrier(CLK_LOCAL_MEM_FENCE); }"""), {})

    def test_what_is_undefined(self) -> None:
        self.assert_faults("""constant sampler_t smooth = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE;
            float4 at(read_only image2d_t image, sampler_t how, int2 place) {
                return read_imagef(image, how, place);  // coordinates
            }
            IMAGES { PLACE
                float4 p = at(src, smooth, (int2)(x, y)) + read_imagef(src, smooth, (float2)(x, y));
                const uint4 levels = read_imageui(src, smooth, (float2)(x, y));  // integers
                const int share = levels.x / (x - 4);  // zero
                const uchar level = p.z * 1000;  // range
                p.x = clamp(p.x, (float)y, 3.0f);  // bounds
                p.y = mul24(x << 22, share) + level;  // factor
                write_imagef(dst, (int2)(x, y), p); }""",
                           {"coordinates": ("undefined", "a linear sampler, at whole-number coordinates"), "integers": ("undefined", "as integers"),
                            "zero": ("undefined", "x - 4 = 0"), "range": ("undefined", "to uchar"), "bounds": ("undefined", "(float)y = 4"),
                            "factor": ("undefined", "over 24 bits")})

    @not_on_rusticl("loops end after 65535 turns")
    def test_the_loop_that_spins(self) -> None:
        self.assert_faults("""IMAGES { PLACE
                float sum = 0;
                for (int row = 0; row < 3; ++row)
                    for (int i = 0; i != 9; i += x == 30 ? 2 : 1)  // spins
                        for (int k = 0; k < 5; ++k) sum += 0.001f;
                write_imagef(dst, (int2)(x, y), sum); }""", {"spins": ("hang", "work-item (30, ")})


class Unasked(Planted):
    """These do launch the faulty kernel, so they keep to the CPU."""

    @not_on_rusticl("loops end after 65535 turns")
    @unittest.skipIf("KLENS_SANITIZED" in os.environ, "the stray write would land in the sanitizer's memory")
    def test_a_crash_and_a_timeout_name_their_line(self) -> None:
        at = self.write("""kernel void k(global uchar4* dst, int width, int mode) { PLACE
            for (volatile int i = 0; mode == 1; ++i) {}  // spins
            dst[y * width + x + (x == 3) * 4000000000L] = 9;  // strays
        }""")
        run = ["run", "in.ppm", "-o", "out.png", "--device", "cpu", "-f"]
        self.assertRegex(self.klens(*run, "k.cl:mode=0", status=1).stderr, f"'k' of k.cl crashed.*\nIt writes outside 'dst' at k.cl:{at['strays']}: index 4000000003")
        self.assertRegex(self.klens(*run, "k.cl:mode=1", "--timeout", 3, status=1).stderr, f"timed out.*\nIt spins in the loop at k.cl:{at['spins']}:")

    def test_check_finds_what_leaves_no_trace_in_the_result(self) -> None:
        at = self.write(GROUPS.replace("BODY", """const float4 next = t[i + 1];  // unwritten
            const float hidden = clamp(log(-1.0f - i), 0.0f, 1.0f);  // nan"""))
        faults = json.loads(self.klens("check", "k.cl", "--device", "cpu", "--json", status=1).stdout)["faults"]
        self.assertEqual({(fault["check"], fault["line"]) for fault in faults if "line" in fault}, {("unwritten", at["unwritten"]), ("nan", at["nan"])})

    @not_on_rusticl("only the GPU form is tried")
    def test_check_says_where_two_forms_part(self) -> None:
        at = self.write("""#include "klens.h"
            kernel void k(Input src, Output dst) {
                Pixels p = load(src, item_x(), item_y());
                const lane bright = lane_from_int(p.r > 0.5f);  // mask
                p.g = 0.5f + 0.25f * bright;
                store(dst, item_x(), item_y(), p); }""")
        self.assertIn(f"The values part at k.cl:{at['mask']}: bright is -1, and 1 there", self.klens("check", "k.cl", "--device", "cpu", status=1).stdout)


if __name__ == "__main__":
    main()
