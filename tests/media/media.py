"""What the tests of files, colour and video share."""

import json
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "capture"))
from harness import KLENS, CaptureTest, main  # noqa: E402

import numpy as np  # noqa: E402

__all__ = ["KLENS", "RANDOM", "Array", "MediaTest", "from_light", "main", "to_light"]

Array = Any
RANDOM = np.random.default_rng(1)


class MediaTest(CaptureTest):
    def tool(self, name: str, *arguments: object) -> bytes:
        if not shutil.which(name):
            raise unittest.SkipTest(f"it needs {name}")
        run = subprocess.run([name, *map(str, arguments)], capture_output=True, timeout=200)
        self.assertEqual(run.returncode, 0, run.stderr[-2000:])
        return run.stdout

    def ffmpeg(self, words: str) -> bytes:
        return self.tool("ffmpeg", "-v", "error", "-nostdin", "-y", *words.split())

    def probe(self, file: str, entries: str, streams: str = "v") -> list[dict[str, Any]]:
        """The streams, packets or frames, as `entries` begins."""
        found = json.loads(self.tool("ffprobe", "-v", "error", "-of", "json", "-select_streams", streams,
                                     "-show_data_hash", "md5", "-show_entries", entries, file))
        return list(found.get(entries.split("=")[0] + "s", []))

    def go(self, words: str, status: int = 0) -> str:
        """What `klens run` says."""
        return str(self.klens("run", *words.split(), status=status).stderr)

    def read(self, words: str) -> Array:
        self.go(f"{words} -o read.npy")
        return np.load("read.npy")

    def peak_megabytes(self, words: str) -> tuple[float, str]:
        """Of the largest of its processes, and what it says."""
        if "KLENS_SANITIZED" in os.environ:
            raise unittest.SkipTest("a sanitizer takes memory of its own")
        measure = ("import resource as r, subprocess, sys; subprocess.run(sys.argv[1:]); "
                   "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)")
        run = self.run_command([sys.executable, "-S", "-c", measure, KLENS, "run", *words.split()])
        return int(run.stdout) / 1024, run.stderr

    def assert_near(self, ours: Array, theirs: Array, most: float = 0) -> None:
        self.assertEqual(np.shape(ours), np.broadcast(ours, theirs).shape)
        self.assertLessEqual(np.abs(np.asarray(ours, float) - theirs).max(), most)


def to_light(values: Array) -> Array:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def from_light(light: Array) -> Array:
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * np.maximum(light, 0) ** (1 / 2.4) - 0.055)
