#!/usr/bin/env python3
"""Times optical_flow beside OpenCV's OpenCL flows, and measures each one's error against known motion."""
import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

Array = Any
WIDTH, HEIGHT = 1920, 1080
MARGIN = 64  # What has left the picture cannot be found.


def photograph(klens: str, folder: Path) -> Array:
    """The sample portrait, mirrored over a canvas larger than the frames."""
    subprocess.run([klens, "run", "sample:portrait", "-o", str(folder / "portrait.png")], check=True)
    return cv2.copyMakeBorder(cv2.imread(str(folder / "portrait.png")), 0, HEIGHT, 0, WIDTH, cv2.BORDER_REFLECT)


def scene(canvas: Array, motion: Array, noise: float) -> tuple[Array, Array, Array]:
    """Two frames, and the true flow from the first to the second."""
    start = np.array([[1.0, 0, -200], [0, 1, -200]])
    moved = motion @ np.vstack([start, [0, 0, 1]])
    random = np.random.default_rng(1)
    frames = [cv2.warpAffine(canvas, m, (WIDTH, HEIGHT), flags=cv2.INTER_LANCZOS4) for m in (start, moved)]
    noisy = [np.clip(f + random.normal(0, noise, f.shape), 0, 255).round().astype(np.uint8) for f in frames]
    places = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT)))
    return noisy[0], noisy[1], places @ motion[:, :2].T + motion[:, 2] - places


def layered(behind: tuple[Array, Array, Array], in_front: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
    """Discs of one scene, which move with it, over the other upside down."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    right, down = in_front[2][0, 0]
    first, second = (np.hypot((x - dx) % 360 - 180, (y - dy) % 360 - 180)[..., None] < 100 for dx, dy in ((0, 0), (right, down)))
    return (np.where(first, in_front[0], behind[0][::-1]), np.where(second, in_front[1], behind[1][::-1]),
            np.where(first, in_front[2], behind[2][::-1] * [1, -1]))


def mean_error(flow: Array, truth: Array) -> float:
    return float(np.linalg.norm(flow - truth, axis=2)[MARGIN:-MARGIN, MARGIN:-MARGIN].mean())


def by_klens(klens: str, folder: Path, settings: str) -> tuple[float, Array]:
    spec = f"optical_flow:from={folder / 'a.png'},result=vectors,{settings}"
    subprocess.run([klens, "run", str(folder / "b.png"), "-f", spec, "-o", str(folder / "flow.tif")], check=True)
    report = json.loads(subprocess.check_output([klens, "bench", str(folder / "b.png"), "-f", spec, "--json"]))
    return float(report["host_ms"]), cv2.imread(str(folder / "flow.tif"), cv2.IMREAD_UNCHANGED)[:, :, [2, 1]]


def by_opencv(find: Callable[[Any, Any], Any], first: Array, second: Array) -> tuple[float, Array]:
    """From gray frames that are on the device already, to a flow that stays there."""
    a, b = (cv2.UMat(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)) for frame in (first, second))
    times = []
    for _ in range(15):
        start = time.perf_counter()
        flow = find(a, b)
        cv2.ocl.finish()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[4:]), flow.get()


def opencv_flows() -> dict[str, Callable[[Any, Any], Any]]:
    def dis(preset: int) -> Callable[[Any, Any], Any]:
        finder = cv2.DISOpticalFlow_create(preset)
        return lambda a, b: finder.calc(a, b, None)

    def farneback(window: int, iterations: int) -> Callable[[Any, Any], Any]:
        finder = cv2.FarnebackOpticalFlow_create(5, 0.5, True, window, iterations)
        return lambda a, b: finder.calc(a, b, None)

    return {"DIS ultrafast": dis(0), "DIS fast": dis(1), "DIS medium": dis(2),
            "Farneback 13, 1 iteration": farneback(13, 1), "Farneback 25, 3 iterations": farneback(25, 3)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("klens", help="the program")
    parser.add_argument("settings", nargs="*", default=["", "finest=2", "finest=0"], help="of optical_flow")
    arguments = parser.parse_args()
    if not cv2.ocl.useOpenCL():
        print("OpenCV has no OpenCL device", file=sys.stderr)
        return 1
    print(f"OpenCV {cv2.__version__} on {cv2.ocl.Device.getDefault().name()}; ms by the host's clock, and mean error in pixels")
    turn = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 1, 1.01)
    shift = np.array([[1.0, 0, 7.3125], [0, 1, -3.59375]])  # OpenCV interpolates at 32nds of a pixel.
    rows: dict[str, list[tuple[float, float]]] = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        canvas = photograph(arguments.klens, folder)
        scenes = [scene(canvas, shift, 0), scene(canvas, turn, 0), scene(canvas, turn, 5)]
        for first, second, truth in [*scenes, layered(scenes[1], scenes[0])]:
            cv2.imwrite(str(folder / "a.png"), first)
            cv2.imwrite(str(folder / "b.png"), second)
            results = {f"klens {s}": by_klens(arguments.klens, folder, s) for s in arguments.settings}
            results.update({peer: by_opencv(find, first, second) for peer, find in opencv_flows().items()})
            for entrant, (ms, flow) in results.items():
                rows.setdefault(entrant, []).append((ms, mean_error(flow, truth)))
    print(f"{'':40} {'ms':>8} {'shift':>8} {'turn':>8} {'noisy':>8} {'layers':>8}")
    for entrant, row in rows.items():
        print(f"{entrant:40} {statistics.median(ms for ms, _ in row):8.2f}", *(f"{error:8.3f}" for _, error in row))
    return 0


if __name__ == "__main__":
    sys.exit(main())
