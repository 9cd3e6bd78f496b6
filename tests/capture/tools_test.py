"""check, bench, tune and export on captured launches."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
from harness import CaptureTest, main, not_on_rusticl, program
from skimage.io import imread


class Tools(CaptureTest):
    def test_check_finds_an_edit_s_faults(self) -> None:
        self.capture(program("chain"))
        flags = ["check", "run.klcap", "--launch", 1, "--device", "cpu", "--json"]
        self.assertEqual(json.loads(self.klens(*flags).stdout)["faults"], [])
        edit = self.edit("out[y * width + x] = (x + y)", "out[y * width + x + 1] = sqrt(x - 1.0f)")
        faults = json.loads(self.klens(*flags, "--replace", f"ramp={edit}", status=1).stdout)["faults"]
        messages = "\n".join(fault["message"] for fault in faults)
        self.assertIn("writes outside 'out', at byte 6144 of its 6144", messages)
        self.assertIn("NaN or infinity to 'out', first at pixel (1, 0)", messages)
        if not shutil.which("oclgrind"):
            self.skipTest("it needs Oclgrind")
        self.assertIn("outside an array in global memory, at edit.cl:10", messages)

    @not_on_rusticl("the kernel is allowed smaller work-groups")
    def test_bench_and_tune(self) -> None:
        self.capture(program("loop", 2))
        launch, = json.loads(self.klens("bench", "run.klcap", "--runs", 5, "--json").stdout)["launches"]
        self.assertEqual((launch["kernel"], launch["runs"]), ("add", 5))
        self.assertTrue(0 < launch["min_ms"] <= launch["median_ms"] <= launch["p95_ms"])
        edit = "add=" + self.edit("+ amount;\n}", "+ amount\n#define EXTRA 0 //: @tune(0, 1)\n+ EXTRA + 1;\n}")
        self.assertRegex(self.klens("bench", "run.klcap", "--launch", 1, "--runs", 1, "--replace", edit, "--max-diff", 0, status=1).stdout,
                         r"Against the recorded kernel: .*\(±\d+%\); 'sum' differs first at sum\[0\]: 2 instead of 1")
        launch, = json.loads(self.klens("tune", "run.klcap", "--replace", edit, "--budget", 60, "--json").stdout)["launches"]
        self.assertEqual([(trial["constants"], trial["local"], trial["rejected"]) for trial in launch["trials"]],
                         [({}, [], False), ({"EXTRA": 1}, [], True)] + [({}, [2**n], False) for n in range(6, -1, -1)])

    @not_on_rusticl("an image over a buffer has only its first pixel")
    def test_an_exported_launch_gives_the_program_s_results(self) -> None:
        def run_export(launch: object, *outputs: str) -> None:
            printed = self.klens("export", "run.klcap", "--launch", launch, "--to", "launch", "-o", f"out {launch}").stdout
            self.klens("run", *shlex.split(printed)[1:], "--strict", "--device", "cpu", *outputs)

        self.capture(program("memory"))
        run_export("shift", "-o", "shifted.png")
        np.testing.assert_array_equal(imread("shifted.png"), np.load("shifted.npy"))
        run_export("reverse", "-o", "numbers.npy")
        np.testing.assert_array_equal(np.load("numbers.npy"), np.load("reversed.npy"))
        run_export("gather", "-o", "sums.npy")
        np.testing.assert_array_equal(np.load("sums.npy").ravel(), 2 * np.linspace(0, 1, 64, dtype=np.float32))
        run_export(1, "-o", "in place.npy")
        np.testing.assert_array_equal(np.load("in place.npy"), np.arange(512, 576) + 5)
        for launch, cause in (2, "overlap"), (4, "global offset"):
            self.assertIn(cause, self.klens("export", "run.klcap", "--launch", launch, "--to", "launch", "-o", "no", status=1).stderr)

        self.capture(program("chain"))
        run_export(3, "-o", "toned.tif")
        self.assertIn("how.gain: 1.5\n", Path("out 3/tone.launch").read_text())
        Path("expected.pfm").write_bytes(b"Pf\n48 32\n-1\n" + np.fromfile("result.raw", "<f4").reshape(32, 48)[::-1].tobytes())
        self.klens("compare", "expected.pfm", "toned.tif", "--max-diff", 0)


if __name__ == "__main__":
    main()
