#!/usr/bin/env python3
"""Measures klens through its command line: each filter, growth with size, streams, fitting and start-up."""
import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

Json = dict[str, Any]

LUT = Path(__file__).resolve().parent.parent / "assets" / "teal-orange.cube"
FURTHER_SPECS = ["bilateral:mode=channel", "bilateral_fast:sigma_space=100", "box:radius=100", "gaussian:sigma=33.3", "median:radius=3"]


class Klens:
    def __init__(self, program: str, device: str | None, folder: Path) -> None:
        self.program = program
        self.device = ["--device", device] if device else []
        self.folder = folder
        self.photograph = self.enlarge("photo.bmp", 3840, 2160)

    def call(self, *arguments: str) -> tuple[bytes, float]:
        """Its output, and its peak memory in megabytes."""
        with subprocess.Popen([self.program, *arguments, *self.device], stdout=subprocess.PIPE) as child:
            assert child.stdout is not None
            output = child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            sys.exit(f"klens {' '.join(arguments)} failed")
        return output, usage.ru_maxrss * 1024 / 1e6

    def report(self, *arguments: str) -> Json:
        report: Json = json.loads(self.call(*arguments, "--json")[0])
        return report

    def enlarge(self, name: str, width: int, height: int, *more: str) -> str:
        path = str(self.folder / name)
        self.call("run", "sample:portrait", "-f", f"resize:width={width},height={height}", "-f", "noise:amount=0.02", "-o", path, *more)
        return path


def filters(klens: Klens) -> None:
    names = [f"lut:file={LUT}" if each["name"] == "lut" else each["name"] for each in klens.report("filters")["filters"]]
    rows = [[]] + [["-f", spec] for spec in sorted(names + FURTHER_SPECS)] + [["--out-format", layout] for layout in ("uyvy", "nv12")]
    for row in rows:
        print(f"{' '.join(row) or 'a copy':40} {klens.report('bench', klens.photograph, *row)['kernel_ms']:8.3f} ms")


def growth(klens: Klens) -> None:
    for spec in ("gaussian", "bilateral"):
        klens.report("bench", "sample:portrait", "-f", spec)  # The compiler's memory is not counted.
        for side in (1000, 2000, 4000, 7000, 10000):
            output, peak = klens.call("bench", klens.photograph, "-f", spec, "--size", f"{side}x{side}", "--json")
            megapixels = side * side / 1e6
            print(f"{spec:10} {megapixels:4.0f} Mpixel: {json.loads(output)['kernel_ms'] / megapixels:.4f} ms each, peak {peak:.0f} MB")


def streams(klens: Klens) -> None:
    """From a file in the page cache to a pipe that cat drains."""
    for width, height, count in ((1920, 1080, 240), (3840, 2160, 60)):
        frame = Path(klens.enlarge("frame.yuv", width, height, "--out-format", "i420")).read_bytes()
        clip = klens.folder / "clip.y4m"
        with clip.open("wb") as file:
            file.write(f"YUV4MPEG2 W{width} H{height} F25:1 C420jpeg\n".encode())
            file.writelines([b"FRAME\n", frame] * count)
        for spec in ("gray", "gaussian", "bilateral"):
            rates = []
            for _ in range(3):
                with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as drain:
                    command = [klens.program, "run", str(clip), "-f", spec, "-o", "-", "--json", *klens.device]
                    done = subprocess.run(command, stdout=drain.stdin, stderr=subprocess.PIPE, check=True)
                rates.append(json.loads(done.stderr)["fps"])
            print(f"{spec:10} {width}x{height}: {statistics.median(rates):.0f} frames a second")


def fitting(klens: Klens) -> None:
    noisy = str(klens.folder / "noisy.png")
    klens.call("run", "sample:portrait", "-f", "noise:amount=0.08", "-o", noisy)
    for spec in ("nlmeans", "bilateral", "guided", "median"):
        for _ in range(2):  # The second has its builds cached.
            before = time.perf_counter()
            fit = klens.report("fit", noisy, "--reference", "sample:portrait", "-f", spec)
        print(f"{fit['spec']:60} {fit['psnr']:.2f} dB, {fit['runs']} runs, {time.perf_counter() - before:.1f} s")


def start(klens: Klens) -> None:
    if "DISPLAY" not in os.environ:
        print("skipped: there is no display")
        return
    seconds = []
    for _ in range(8):
        before = time.perf_counter()
        klens.report("sample:portrait", "-f", "bilateral", "--frames", "1")
        seconds.append(time.perf_counter() - before)
    print(f"start, draw one frame and exit, with warm caches: {statistics.median(seconds[1:]):.2f} s")
    for transport in ("auto", "copy"):
        report = klens.report(klens.photograph, "-f", "bilateral", "--frames", "30", "--transport", transport)
        print(f"{report['transport']}: kernels {report['kernel_ms']:.2f} ms, update {report['update_ms']:.2f} ms, {report['host_copy_bytes']} bytes copied")


def main() -> None:
    parts: dict[str, Callable[[Klens], None]] = {part.__name__: part for part in (filters, growth, streams, fitting, start)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("klens", help="the program")
    parser.add_argument("--device")
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        klens = Klens(options.klens, options.device, Path(folder))
        for name in options.only or parts:
            print(f"\n{name}", flush=True)
            parts[name](klens)


if __name__ == "__main__":
    main()
