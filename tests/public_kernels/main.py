"""Tries klens on other programs' kernels. scripts/test-public-kernels fetches them, and runs this.

1. Every kernel that is found must be read, and then bound or have what it needs named.
2. Each of cases.py must match its reference when it has a launch file.
3. With only its build options and settings, each must match, or ask, or warn. The tally counts those.
4. Instrumented by the debugger, each must give the same results, unless it is found at fault.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from cases import CASES, TEXT_TABLES, Case, Picture
from sources import find_sources, kernels_in

ASKS = re.compile(r"argument '\w+' is a .*; say what it holds|If its host program defines|needs an output")
# A file that its program joins with others, or fills in.
IS_PART = re.compile(r"cannot find the included file|\.cl:\d+: expected ")


def read_picture(path: Path) -> Picture:
    return np.asarray(Image.open(path).convert("RGBA")) / 255


class Trials:
    def __init__(self, klens: Path, folder: Path) -> None:
        self.klens = klens
        self.sources = find_sources(folder)
        self.work = folder / "work"
        self.work.mkdir(exist_ok=True)
        photo = Image.open(Path(__file__).parents[2] / "assets/astronaut.png").convert("RGB")
        # Neither square, nor a multiple of any work-group.
        photo.resize((103, 103)).crop((10, 5, 85, 58)).save(self.work / "first.png")
        photo.resize((103, 103)).crop((20, 45, 95, 98)).save(self.work / "second.png")
        np.save(self.work / "roots.npy", np.sqrt(np.arange(4096) / 4095))
        for name, text in TEXT_TABLES.items():
            (self.work / name).write_text(text)

    def run(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.klens, *arguments], cwd=self.work, capture_output=True, text=True, errors="replace", timeout=300)

    def reading(self, file: Path, kernel: str) -> str:
        done = self.run("filters", f"{file}:kernel={kernel}")
        if done.returncode == 0:
            return "bound with guesses" if "guessed that" in done.stderr else "bound"
        if done.returncode in (1, 2) and ASKS.search(done.stderr):
            return "asked"
        return "a template or a part" if done.returncode == 1 and IS_PART.search(done.stderr) else f"FAILED: {file}:{kernel}: {done.stderr}"

    def expected(self, case: Case) -> Picture:
        if not isinstance(case.reference, str):
            return case.reference(read_picture(self.work / "first.png")[..., :3], read_picture(self.work / "second.png")[..., :3])
        result = self.work / f"{case.kernel}-ffmpeg.png"
        subprocess.run(["ffmpeg", "-v", "error", "-y", "-init_hw_device", "opencl=d", "-filter_hw_device", "d", "-i", self.work / "first.png",
                        "-vf", f"format=rgba,hwupload,{case.reference},hwdownload,format=rgba", result], check=True)
        return read_picture(result)

    @staticmethod
    def matches(result: Path, expected: Picture) -> bool:
        if result.suffix == ".npy":
            return bool(np.allclose(np.load(result), expected, atol=1e-3))
        if expected.ndim == 2:
            expected = np.dstack([expected] * 3)
        if expected.shape[2] == 3:
            expected = np.dstack([expected, np.ones(expected.shape[:2])])
        got = read_picture(result)
        return got.shape == expected.shape and bool(np.abs(got - expected.clip(0, 1)).max() <= 1.01 / 255)

    def source_of(self, case: Case) -> Path:
        program, file = case.source.split("/", 1)
        return self.sources[program] / file

    def with_launch_file(self, case: Case, name: str, expected: Picture) -> str:
        lines = re.split(r";(?![^(]*\))", f"launch {case.kernel} {case.launch}") + [f"{key}: {value}" for key, value in case.settings.items()]
        (self.work / f"{name}.launch").write_text("\n".join(["klens-launch 1", f"source {self.source_of(case)}", f"options {case.options}", *lines]))
        result = self.work / f"{name}.{'npy' if case.array else 'png'}"
        done = self.run("run", "first.png", "-f", f"{name}.launch", "--strict", "-o", result)
        if done.returncode == 0 and self.matches(result, expected):
            return "right"
        return f"FAILED: {name}.launch: {done.stderr if done.returncode else 'its result differs'}"

    def unaided(self, case: Case, name: str, expected: Picture) -> str:
        spec = ",".join([f"{self.source_of(case)}:kernel={case.kernel}"] + [f"{key}={value}" for key, value in case.settings.items()])
        result = self.work / f"{name}-unaided.png"
        done = self.run("run", "first.png", "-f", spec, "--build-options", case.options, "-o", result)
        if done.returncode != 0:
            return "asked" if ASKS.search(done.stderr) or "guessed that" in done.stderr else f"FAILED: {name}: {done.stderr}"
        if not case.array and self.matches(result, expected):
            return "right"
        return "wrong, with a warning" if done.stderr else f"FAILED: {name} is wrong without a warning"

    def instrumented(self, name: str) -> str:
        done = self.run("debug", "first.png", "-f", f"{name}.launch", "--json", *(["--at", "20,10"] if os.environ.get("KLENS_THOROUGH") else []))
        if not done.stdout:
            return f"FAILED: {name} cannot be instrumented: {done.stderr}"
        found = json.loads(done.stdout)
        for fault in found["faults"]:
            print(f"{name}: {fault['message'].splitlines()[0]}")
        return f"FAILED: {name}: {found['notes']}" if found["changes_pixels"] else "at fault" if found["faults"] else "unchanged"

    def each_way(self, case: Case) -> tuple[str, str, str]:
        name = f"{case.source.split('/')[0]}-{case.kernel}"
        expected = self.expected(case)
        return self.with_launch_file(case, name, expected), self.unaided(case, name, expected), self.instrumented(name)


def report(title: str, outcomes: list[str]) -> bool:
    failures = [outcome for outcome in outcomes if outcome.startswith("FAILED")]
    counts = Counter("FAILED" if outcome in failures else outcome for outcome in outcomes)
    print(*failures, f"{title}: {len(outcomes)}; " + "; ".join(f"{count} {kind}" for kind, count in counts.most_common()), sep="\n", flush=True)
    return not failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("klens", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="only kernels whose file or name holds this")
    arguments = parser.parse_args()
    trials = Trials(arguments.klens.resolve(), arguments.folder.resolve())
    passed = True
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for program, folder in trials.sources.items():
            found = [(file, kernel) for file in sorted(folder.rglob("*.cl")) for kernel in kernels_in(file.read_bytes())
                     if arguments.only in f"{program}/{file.name}:{kernel}"]
            passed &= report(f"Read of {program}", list(pool.map(lambda entry: trials.reading(*entry), found)))
        outcomes = list(pool.map(trials.each_way, [case for case in CASES if arguments.only in f"{case.source}:{case.kernel}"]))
    passed &= report("With a launch file", [outcome[0] for outcome in outcomes])
    passed &= report("Unaided", [outcome[1] for outcome in outcomes])
    passed &= report("Instrumented", [outcome[2] for outcome in outcomes])
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
