"""What the tests of captures share. KLENS_PROGRAM names the program."""

import functools
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

HERE = Path(__file__).resolve().parent
KLENS = os.environ["KLENS_PROGRAM"]
TEST_LAYER = Path(KLENS).parent / "tests/libklens_test_layer.so"
KERNELS = (HERE / "kernels.cl").read_text()

if not all(importlib.util.find_spec(name) for name in ("numpy", "skimage")):
    print("Skipped: it needs scikit-image")
    sys.exit(4)

Test = TypeVar("Test", bound=Callable[..., None])
Finished = subprocess.CompletedProcess[str]


def not_on_rusticl(fault: str) -> Callable[[Test], Test]:
    """For what Mesa 22.3 gets wrong by itself."""
    return unittest.skipIf("KLENS_MESA_VENDORS" in os.environ, f"on rusticl, {fault}")


def program(*arguments: object) -> list[str]:
    """One of programs.py."""
    if not importlib.util.find_spec("pyopencl"):
        raise unittest.SkipTest("it needs PyOpenCL")
    return [sys.executable, "-B", "-W", "ignore", str(HERE / "programs.py"), *map(str, arguments)]


@functools.cache
def has_cpu() -> bool:
    platforms = json.loads(subprocess.run([KLENS, "devices", "--json"], capture_output=True, check=True).stdout)["platforms"]
    return any("CL_DEVICE_TYPE_CPU" in device["properties"]["CL_DEVICE_TYPE"] for each in platforms for device in each["devices"])


class CaptureTest(unittest.TestCase):
    """Each test runs in a new folder."""

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="klens a b "))
        self.addCleanup(shutil.rmtree, self.folder)
        os.chdir(self.folder)

    def run_command(self, command: Sequence[object], status: int = 0, environment: Mapping[str, str] = {}) -> Finished:
        run = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace", timeout=200,
                             env={**os.environ, "XDG_CONFIG_HOME": str(self.folder / "config"), **environment})
        self.assertEqual(run.returncode, status, run.stdout[-2000:] + run.stderr)
        return run

    def klens(self, *arguments: object, status: int = 0, environment: Mapping[str, str] = {}) -> Finished:
        if ("--device", "cpu") in zip(arguments, arguments[1:]) and not has_cpu():
            self.skipTest("it needs a CPU device")
        return self.run_command([KLENS, *arguments], status, environment)

    def capture(self, command: Sequence[str], *flags: object, status: int = 0) -> Finished:
        return self.klens("capture", "-o", "run.klcap", *flags, "--", *command, status=status)

    def replay(self, *flags: object, status: int = 0) -> list[dict[str, Any]]:
        return list(json.loads(self.klens("replay", "run.klcap", "--json", *flags, status=status).stdout)["launches"])

    def assert_replays(self, command: Sequence[str]) -> list[str]:
        """It prints the same under capture, and each launch gives the same bits again. Returns their kernels."""
        self.assertEqual(self.run_command(command).stdout, self.capture(command).stdout)
        launches = self.replay()
        self.assertEqual([launch for launch in launches if launch["matches"] is not True], [])
        self.assertTrue(all(launch["ms"] > 0 and launch["recorded_ms"] > 0 for launch in launches))
        return [launch["kernel"] for launch in launches]

    def edit(self, old: str, new: str, source: str = KERNELS) -> str:
        self.assertIn(old, source)
        Path("edit.cl").write_text(source.replace(old, new))
        return "edit.cl"


def main() -> None:
    """Exits with 4, which CTest reports as a skip, if a test was skipped and none failed."""
    result = unittest.main(exit=False).result
    sys.exit(4 if result.skipped and result.wasSuccessful() else int(not result.wasSuccessful()))
