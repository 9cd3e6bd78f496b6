#!/usr/bin/env python3
"""Measures klens through its command line: growth with size, streams, clips, files, fitting and start-up."""
import argparse
import fcntl
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

Json = dict[str, Any]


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


def growth(klens: Klens) -> None:
    for spec in ("gaussian", "bilateral"):
        klens.report("bench", "sample:portrait", "-f", spec)  # The compiler's memory is not counted.
        for side in (1000, 2000, 4000, 7000, 10000):
            output, peak = klens.call("bench", klens.photograph, "-f", spec, "--size", f"{side}x{side}", "--json")
            megapixels = side * side / 1e6
            print(f"{spec:10} {megapixels:4.0f} Mpixel: {json.loads(output)['kernel_ms'] / megapixels:.4f} ms each, peak {peak:.0f} MB")


def chains(klens: Klens) -> None:
    """Five stages on a JPEG of 20 megapixels. The second run counts, since the first has the compiler's memory."""
    photograph = klens.enlarge("20.jpg", 5472, 3648)
    for chain in ("gaussian,unsharp,bilateral,adjust,levels", "adjust,gaussian,sobel,median,unsharp",
                  "skin_smooth,bloom,tonemap,box,canny", "bilateral,guided,clahe,unsharp,levels"):
        peaks = [klens.call("run", photograph, "--graph", chain, "-o", str(klens.folder / "out.jpg"))[1] for _ in range(2)]
        print(f"{chain:45} peak {peaks[1]:.0f} MB; at first {peaks[0]:.0f}")


def drained(command: list[str]) -> tuple[bytes, float]:
    """Runs it into a pipe of 1 MiB that cat drains. Returns its standard error, and the seconds that it took."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as drain:
        assert drain.stdin is not None
        fcntl.fcntl(drain.stdin, fcntl.F_SETPIPE_SZ, 1 << 20)
        before = time.perf_counter()
        done = subprocess.run(command, stdout=drain.stdin, stderr=subprocess.PIPE, check=True)
        return done.stderr, time.perf_counter() - before


def streams(klens: Klens) -> None:
    """From a file in the page cache to a pipe."""
    # A GPU is done with a short clip before its start-up has paid off.
    has_gpu = klens.report("bench", "sample:portrait", "-f", "bilateral")["kernel_ms"] < 0.5
    for width, height, count in ((1920, 1080, 240), (3840, 2160, 60)):
        count *= 10 if has_gpu else 1
        frame = Path(klens.enlarge("frame.yuv", width, height, "--out-format", "i420")).read_bytes()
        clip = klens.folder / "clip.y4m"
        with clip.open("wb") as file:
            file.write(f"YUV4MPEG2 W{width} H{height} F25:1 C420jpeg\n".encode())
            file.writelines([b"FRAME\n", frame] * count)
        alone = statistics.median(drained(["dd", f"if={clip}", "bs=1M"])[1] for _ in range(3))
        print(f"dd alone   {width}x{height}: {count / alone:.0f} frames a second")
        for spec in ("gray", "gaussian", "bilateral"):
            command = [klens.program, "run", str(clip), "-f", spec, "-o", "-", "--json", *klens.device]
            rates = [json.loads(drained(command)[0])["fps"] for _ in range(3)]
            print(f"{spec:10} {width}x{height}: {statistics.median(rates):.0f} frames a second")


def clips(klens: Klens) -> None:
    """Whole processes, from H.264 to H.264, beside FFmpeg's gblur. They take turns, since the encoder's time drifts."""
    source, result = str(klens.folder / "in.mp4"), str(klens.folder / "out.mp4")
    ffmpeg = ["ffmpeg", "-v", "error", "-nostdin", "-y"]
    subprocess.run([*ffmpeg, "-loop", "1", "-r", "30", "-i", klens.photograph, "-f", "lavfi", "-i", "sine", "-t", "10", "-vf",
                    "crop=1920:1080:40*t:25*t,format=yuv420p", "-preset", "veryfast", source], check=True)
    for preset in ("ultrafast", "medium"):
        theirs = [*ffmpeg, "-i", source, "-c:a", "copy", "-preset", preset]
        commands = {"klens, gaussian": [klens.program, "run", source, "-f", "gaussian:sigma=3", "--codec-option", f"preset={preset}",
                                        "-o", result, *klens.device],
                    "FFmpeg, gblur": [*theirs, "-vf", "gblur=sigma=3", result], "FFmpeg, no filter": [*theirs, result]}
        rounds = [[drained(command)[1] for command in commands.values()] for _ in range(4)]
        for name, seconds in zip(commands, zip(*rounds[1:])):
            print(f"{name:18} {preset:10} {statistics.median(seconds):6.2f} s, from {min(seconds):.2f} to {max(seconds):.2f}")


def files(klens: Klens) -> None:
    """Whole processes, with warm caches: 24 megapixels through a Gaussian, alone and as a folder of 8."""
    inputs, outputs = klens.folder / "in", klens.folder / "out"
    inputs.mkdir()
    outputs.mkdir()
    photograph = klens.enlarge("large.jpg", 6000, 4000)
    folder = [shutil.copy(photograph, inputs / f"{i}.jpg") for i in range(8)]

    def show(name: str, commands: list[list[str]], result: str) -> None:
        seconds = []
        for _ in range(4):
            before = time.perf_counter()
            children = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
            if any([child.wait() != 0 for child in children]):
                sys.exit(f"{name} failed")
            seconds.append(time.perf_counter() - before)
        print(f"{name:50} {statistics.median(seconds[1:]):6.2f} s, {(outputs / result).stat().st_size / 1e6:.1f} MB")

    ours = [klens.program, "run", "-f", "gaussian", *klens.device]
    for result in ("0.png", "0.jpg"):
        show(f"klens, to {result}", [[*ours, photograph, "-o", str(outputs / result)]], result)
    show("klens, a folder", [[*ours, str(inputs), "-o", f"{outputs}/", "--extension", "png"]], "0.png")
    if shutil.which("vips") is None:
        print("vips is skipped: it is not installed")
        return
    # The same window as klens's, and its quickest settings that compress at all.
    for ending in ("png", "png[compression=1]", "png[compression=1,filter=sub]", "jpg[Q=95]"):
        theirs = [["vips", "gaussblur", str(file), f"{outputs / str(i)}.{ending}", "3", "--min-ampl=0.011"] for i, file in enumerate(folder)]
        show(f"vips, to {ending}", theirs[:1], f"0.{ending[:3]}")
        if "compression" in ending:
            show(f"vips, a folder, all at once, to {ending}", theirs, "0.png")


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
    parts: dict[str, Callable[[Klens], None]] = {part.__name__: part for part in (growth, chains, streams, clips, files, fitting, start)}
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
