#!/usr/bin/env python3
"""Measures what a capture costs a program, and how fast a long one opens."""
import argparse
import importlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path


def opencv_program(width: int, height: int, launches: int) -> None:
    """Five kernels a round, on a picture that changes."""
    cv2, numpy = map(importlib.import_module, ("cv2", "numpy"))
    picture = cv2.resize(cv2.imread(str(Path(__file__).resolve().parent.parent / "assets" / "astronaut.png")), (width, height))
    for turn in range(launches // 5):
        gray = cv2.cvtColor(cv2.UMat(numpy.roll(picture, turn, axis=1)), cv2.COLOR_BGR2GRAY)
        soft = cv2.medianBlur(gray, 3)
        detail = cv2.threshold(cv2.absdiff(gray, soft), 4, 255, cv2.THRESH_BINARY)[1]
        cv2.flip(detail, 1).get()


def opencv(width: int, height: int, launches: int) -> list[str]:
    return [sys.executable, __file__, "--program", str(width), str(height), str(launches)]


def ffmpeg(filters: str, size: str, frames: int) -> list[str]:
    return (f"ffmpeg -v error -init_hw_device opencl=d:0.0 -filter_hw_device d -f lavfi -i testsrc2=s={size} -frames:v {frames} "
            f"-vf format=yuv420p,hwupload,{filters},hwdownload,format=yuv420p -f null -").split()


def seconds(command: Sequence[str]) -> float:
    before = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - before


def overhead(klens: str, name: str, program: list[str], pairs: int) -> None:
    """Plain and profiled runs take turns, so that both meet the same load."""
    profiled = [klens, "capture", "--times-only", "--", *program]
    times = [(seconds(program), seconds(profiled)) for _ in range(pairs + 1)][1:]
    ratios = statistics.quantiles([100 * (after / before - 1) for before, after in times], n=4)
    recorded = seconds([klens, "capture", "-o", "run.klcap", "--", *program])
    print(f"{name}: {statistics.median(before for before, _ in times):.2f} s; --times-only {ratios[1]:+.1f}% "
          f"(quartiles {ratios[0]:+.1f} and {ratios[2]:+.1f}); recorded {recorded:.1f} s, {Path('run.klcap').stat().st_size / 1e6:.0f} MB",
          flush=True)


def opening(klens: str) -> None:
    replay = subprocess.run([klens, "replay", "run.klcap", "--json"], check=True, capture_output=True)
    launches = json.loads(replay.stdout)["launches"]
    print(f"{sum(launch['matches'] is True for launch in launches)} of {len(launches)} launches replay bit for bit")
    if "DISPLAY" not in os.environ:
        print("opening skipped: there is no display")
        return
    opened = statistics.median(seconds([klens, "run.klcap", "--frames", "1"]) for _ in range(5))
    print(f"start, draw it with its thumbnails, and exit: {opened:.2f} s", flush=True)
    if (scrolling := Path(klens).parent / "bench" / "responsiveness").exists():
        subprocess.run([str(scrolling), os.path.abspath("run.klcap")], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("klens", nargs="?", help="the program")
    parser.add_argument("--pairs", type=int, default=11)
    parser.add_argument("--program", type=int, nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.program:
        opencv_program(*options.program)
        return
    klens = os.path.abspath(options.klens)
    programs = {"OpenCV, 500 launches at 1920x1080": opencv(1920, 1080, 500), "OpenCV, 5000 launches at 640x360": opencv(640, 360, 5000)}
    if shutil.which("ffmpeg"):
        programs = {"FFmpeg, unsharp_opencl, 100 frames at 640x360": ffmpeg("unsharp_opencl", "640x360", 100), **programs}
    os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":ALL:")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, program in programs.items():
            overhead(klens, name, program, options.pairs)
        opening(klens)


if __name__ == "__main__":
    main()
