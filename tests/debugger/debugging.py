"""What the debugger's tests share."""

import importlib
import json
import re
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "capture"))
from harness import HERE, CaptureTest, main, not_on_rusticl  # noqa: E402

__all__ = ["HERE", "DebuggerTest", "main", "not_on_rusticl"]

IMAGES = "kernel void k(read_only image2d_t src, write_only image2d_t dst)"
PLACE = "const int x = get_global_id(0), y = get_global_id(1);"
Json = dict[str, Any]


class DebuggerTest(CaptureTest):
    """in.ppm has 32x16 pixels, with 8 x for red, 16 y for green and 51 for blue."""

    def setUp(self) -> None:
        super().setUp()
        Path("in.ppm").write_bytes(b"P6 32 16 255\n" + bytes(level for y in range(16) for x in range(32) for level in (8 * x, 16 * y, 51)))

    def write(self, source: str, name: str = "k.cl") -> dict[str, int]:
        """Returns the lines that end with a comment of one word, by that word."""
        text = source.replace("IMAGES", IMAGES).replace("PLACE", PLACE)
        Path(name).write_text(text)
        return {found[1]: number for number, line in enumerate(text.split("\n"), 1) if (found := re.search(r"// (\w+)$", line))}

    def report(self, *flags: object, spec: str = "k.cl", status: int = 0) -> Json:
        return dict(json.loads(self.klens("debug", "in.ppm", "-f", spec, "--json", *flags, status=status).stdout))

    def values(self, report: Json, line: int, name: str) -> list[Any]:
        return [step["values"][name] for step in report["steps"] if step["line"] == line and name in step["values"]]

    def assert_close(self, got: Any, wanted: Any) -> None:
        if isinstance(wanted, list):
            self.assertEqual(len(got), len(wanted), (got, wanted))
            for own, other in zip(got, wanted):
                self.assert_close(own, other)
        else:
            self.assertAlmostEqual(got, wanted, 5)

    def picture(self, *flags: object, spec: str = "k.cl") -> list[list[list[float]]]:
        """By row and column. It has alpha only if some pixel has no value."""
        self.assertEqual(self.report(*flags, "-o", "out.tif", spec=spec)["notes"], [])
        # tifffile needs another package for the predictor of floats.
        with importlib.import_module("tifffile").TiffFile("out.tif") as file:
            page, content = file.pages[0], Path("out.tif").read_bytes()
            strips = b"".join(zlib.decompress(content[at:at + count]) for at, count in zip(page.dataoffsets, page.databytecounts))
        planes = np.frombuffer(strips, np.uint8).reshape(page.shape[0], -1, page.shape[2]).cumsum(1, np.uint8).reshape(page.shape[0], 4, -1)
        return list(planes.transpose(0, 2, 1).copy().view(">f4").reshape(page.shape).tolist())
