"""Each built-in, instrumented: it raises no alarm, and its passes' results differ by rounding at most. KLENS_FILTERS narrows them, and
KLENS_THOROUGH=1 adds tracing, and on a CPU the GPU form."""

import json
import os

from debugging import HERE, DebuggerTest, main


class BuiltIns(DebuggerTest):
    def test_each(self) -> None:
        names = os.environ.get("KLENS_FILTERS", "").split() or [each["name"] for each in json.loads(self.klens("filters", "--json").stdout)["filters"]]
        self.klens("run", "sample:portrait", "-f", "resize:width=75,height=50", "-o", "in.png")
        tries = [["--faults"]]
        if os.environ.get("KLENS_THOROUGH"):
            tries = [(flags + form).split() for flags in ("--faults", "--at 20,10") for form in ("", " --form gpu")]
        settings = {"lut": f":file={HERE.parents[1] / 'assets' / 'teal-orange.cube'}"}
        for name in names:
            for flags in tries:
                with self.subTest(name, flags=flags):
                    report = json.loads(self.klens("debug", "in.png", "-f", name + settings.get(name, ""), "--json", *flags).stdout)
                    self.assertEqual(report["faults"], [])
                    self.assertLess(report["largest_change"], 1.01 / 255, report["notes"])
                    if report["changes_pixels"]:
                        print(name, *flags, *report["notes"])
                    self.assertEqual(bool(report["steps"]), "--at" in flags)

    def test_a_pixel_is_traced_where_a_cpu_would_take_bytes(self) -> None:
        self.klens("run", "sample:portrait", "-f", "resize:width=75,height=50", "-f", "gray", "-o", "gray.png")
        for picture in ("sample:chart", "gray.png"):
            self.assertIn("It read 1 pixel of 'src', at (20, 10)", self.klens("debug", picture, "-f", "invert", "--stage", "1", "--at", "20,10").stdout)


if __name__ == "__main__":
    main()
