"""Capturing, replaying and editing one short PyOpenCL program, and bad input."""

import json
import os
import struct
import subprocess
from pathlib import Path

import numpy as np
from harness import HERE, KERNELS, CaptureTest, main, not_on_rusticl, program


class Basics(CaptureTest):
    def test_an_edit_is_replayed_downstream_and_goes_back_into_the_program(self) -> None:
        self.assertEqual(self.assert_replays(program("chain")), ["ramp"] + 4 * ["tone"])
        plain = np.fromfile("result.raw", np.float32).reshape(32, 48)
        self.assertEqual(self.klens("replay", "run.klcap", "--extract", "out").stdout, "out/ramp.cl\nout/tone.cl\n")
        self.assertEqual(Path("out/ramp.cl").read_text(), KERNELS)

        edit = "ramp=" + self.edit("(width + height);", "(width + height) + (x == 5 && y == 7) / 64.0f;")
        launches = self.replay("--replace", edit, status=1)
        # It passes through the copy, and ends where the host writes or maps.
        self.assertEqual([(launch["matches"], "edited" in launch, "downstream" in launch) for launch in launches],
                         [(False, True, False)] + 2 * [(False, False, True)] + 2 * [(True, False, False)])
        difference = launches[2]["differences"][0]
        self.assertEqual((difference["argument"], difference["offset"], difference["numbers"]), ("out", 4 * (7 * 48 + 5), 1))
        self.assertAlmostEqual(difference["largest"], 0.75 / 64, 6)
        self.assertRegex(self.klens("replay", "run.klcap", "--replace", edit, status=1).stderr,
                         r"launch 1, ramp, differs.* first of 3: 'out' differs first at pixel \(5, 7\): 0.1656\d* instead of 0.15")
        self.assertEqual([launch["matches"] for launch in self.replay("--replace", edit, "--tolerance", "1/100", status=1)],
                         [False, True, False, True, True])
        self.replay("--replace", edit, "--tolerance", "0.016")

        self.capture(program("chain"), "--replace", edit)
        plain[7, 5] += 0.75 / 64
        np.testing.assert_allclose(np.fromfile("result.raw", np.float32).reshape(32, 48), plain, atol=1e-7)
        self.replay()
        self.assertIn("perhaps an edit", self.klens("replay", "run.klcap", "--extract", "out", status=1).stderr)
        self.assertEqual(Path("out/ramp.cl").read_text(), KERNELS)

    @not_on_rusticl("an image over a buffer has only its first pixel")
    def test_a_capture_of_version_1_replays(self) -> None:
        fixture = HERE.parent / "data" / "capture-1.klcap"
        launches = json.loads(self.klens("replay", fixture, "--json").stdout)["launches"]
        self.assertEqual([(launch["kernel"], launch["matches"]) for launch in launches],
                         [(name, True) for name in "add overlap add add reverse shift gather".split()])

    def test_a_damaged_capture_is_refused_with_the_cause(self) -> None:
        whole = (HERE.parent / "data" / "capture-1.klcap").read_bytes()
        cases = [(b"", "empty"), (b"P6 1 1 255 abc" * 9, "not a capture"), (whole[:9], "truncated"),
                 (whole[:len(whole) // 2], f"truncated: it has {len(whole) // 2} of its {len(whole)} bytes"),
                 (whole[:-1], "truncated"), (whole.replace(b"capture 1", b"capture 2", 1), "another version"),
                 (whole.replace(b"\n", b"\r\n"), "copied as text"),
                 (whole[:40] + struct.pack("<II", 1, 2**32 - 1) + whole[48:], "beyond the end")]
        for at in [*range(16, 60, 5), *range(60, len(whole), len(whole) // 20)]:
            cases.append((whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1:], "is damaged"))
        for content, cause in cases:
            Path("bad.klcap").write_bytes(content)
            self.assertIn(cause, self.klens("replay", "bad.klcap", status=1).stderr)
        Path("bad.klcap").write_bytes(whole[:-1])
        for command in map(str.split, ["", "bench", "check", "tune", "debug"]):
            self.assertIn("truncated", self.klens(*command, "bad.klcap", status=1).stderr)

    def test_the_program_keeps_its_streams_and_its_status(self) -> None:
        run = subprocess.run([os.environ["KLENS_PROGRAM"], "capture", "-o", "run.klcap", "--", "sh", "-c",
                              'cat; printf "%s|" "$@"; exit 7', "sh", "-o", "--json", "a b", "", "[1,2]", "--", "run"],
                             input="in|", capture_output=True, text=True)
        self.assertEqual((run.returncode, run.stdout), (7, "in|-o|--json|a b||[1,2]|--|run|"))
        self.assertIn("did not use OpenCL", run.stderr)
        self.assertEqual(self.replay(), [])
        self.capture(["sh", "-c", "kill -TERM $$"], status=-15)

    def test_wrong_usage_loses_nothing(self) -> None:
        Path("run.klcap").write_text("an earlier one")
        self.assertIn("cannot start no-such-program", self.capture(["no-such-program"], status=1).stderr)
        self.assertIn("cannot read", self.capture(["true"], "--replace", "k=missing.cl", status=1).stderr)
        self.assertIn("KERNEL=FILE", self.capture(["true"], "--replace", "k.cl", status=2).stderr)
        self.assertIn("--max-size", self.capture(["true"], "--max-size", "big", status=2).stderr)
        self.assertIn("is an input", self.capture(["cat", "run.klcap"], status=2).stderr)
        self.assertIn("say what to do", self.klens("capture", "--", "true", status=2).stderr)
        self.assertEqual(Path("run.klcap").read_text(), "an earlier one")
        self.klens("capture", "-o", "new.klcap", "--", "no-such-program", status=1)
        self.assertFalse(Path("new.klcap").exists())

        fixture = HERE.parent / "data" / "capture-1.klcap"
        Path("k.cl").write_text(KERNELS)
        self.assertIn("its kernels are add, gather", self.klens("replay", fixture, "--replace", "k=k.cl", status=2).stderr)
        self.assertIn("has 7 launches", self.klens("bench", fixture, "--launch", 8, status=2).stderr)
        self.assertIn("is not for those", self.klens("bench", fixture, "-f", "gray", status=2).stderr)


if __name__ == "__main__":
    main()
