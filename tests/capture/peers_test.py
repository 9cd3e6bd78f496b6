"""FFmpeg and OpenCV as they are installed, and the manual's walk-through."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
from harness import HERE, KLENS, CaptureTest, main
from numpy.typing import NDArray


class Peers(CaptureTest):
    def need_ffmpeg(self) -> None:
        if not shutil.which("ffmpeg") or "nlmeans_opencl" not in self.run_command(["ffmpeg", "-filters"]).stdout:
            self.skipTest("it needs FFmpeg with OpenCL")

    def test_nlmeans(self) -> None:
        self.need_ffmpeg()
        kernels = self.assert_replays(
            "ffmpeg -v error -init_hw_device opencl=d:0.0 -filter_hw_device d -f lavfi -i testsrc2=s=64x64:d=1:r=2 "
            "-vf format=yuv444p,hwupload,nlmeans_opencl=s=8:r=5,hwdownload,format=yuv444p -f framemd5 -".split())
        self.assertEqual(kernels, 6 * (6 * ["horiz_sum", "vert_sum", "weight_accum"] + ["average"]))

    def test_opencv_with_its_cache_filled(self) -> None:
        if not os.environ.get("KLENS_OPENCV_PROGRAM"):
            self.skipTest("it needs OpenCV")
        cache = self.folder / "opencv"
        cache.mkdir()
        kernels = self.assert_replays(["env", "OPENCV_OPENCL_DEVICE=:CPU:", f"OPENCV_OPENCL_CACHE_DIR={cache}",
                                       os.environ["KLENS_OPENCV_PROGRAM"]])
        self.assertTrue(list(cache.rglob("*.bin")))
        self.assertEqual((kernels[0], kernels[-2:]), ("RGB2Gray", ["threshold", "resizeNN"]))
        self.klens("replay", "run.klcap", "--extract", "out")
        edit = self.edit("dst[0] = (DATA_TYPE)CV_DESCALE(", "dst[0] = (x == 20 && y == 30) * 9 + (DATA_TYPE)CV_DESCALE(",
                         Path("out/RGB2Gray.cl").read_text())
        launches = self.replay("--replace", f"RGB2Gray={edit}", status=1)
        self.assertIn("'dstptr' differs first at pixel (20, 30)", launches[0]["message"])
        # Sobel's result is in floats, which only a -D says.
        self.assertIn("pixel (19, 29)", launches[-3]["message"])
        self.assertEqual(launches[-3]["differences"][0]["largest"], 18)

    def test_the_walk_through_works_as_printed(self) -> None:
        self.need_ffmpeg()
        page = (HERE.parents[1] / "docs" / "capture.md").read_text()
        blocks = re.findall(r"```sh\n(.*?)```", page[:page.index("\n## Capturing")], re.DOTALL)
        self.assertGreaterEqual(len(blocks), 5)
        Path("bin").mkdir()
        Path("bin/klens").symlink_to(KLENS)
        script = "".join(blocks).replace(" &\n", " --frames 1 --screenshot window.png\n")
        script = re.sub(r"(?m)^(.*)  # fails$", r"\1 && exit 1", script)
        if not os.environ.get("DISPLAY"):
            self.skipTest("it needs a display")
        run = self.run_command(["bash", "-ec", script], environment={"PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}"})
        self.assertRegex(run.stdout, r"unsharp_local +\d+ .* equal")
        self.assertIn("launch 1, unsharp_local, differs", run.stderr)
        self.assertTrue(Path("window.png").exists())

        def luma(name: str) -> NDArray[np.int_]:
            self.run_command(["ffmpeg", "-v", "error", "-y", "-i", name, "-f", "rawvideo", "planes.raw"])
            return np.fromfile("planes.raw", np.uint8)[:320 * 240].astype(int)

        self.assertLessEqual(np.abs(255 - luma("sharp.y4m") - luma("edited.y4m")).max(), 1)


if __name__ == "__main__":
    main()
