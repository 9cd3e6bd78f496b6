#!/usr/bin/env python3
"""Refuses an include that points to a later layer. Argument: the source tree (this one by default)."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may include itself and those before it. docs/architecture.md says what each is for.
LAYERS = [
    "engine/include/klens", "engine/support", "engine/syntax", "reader",
    "engine/image", "engine/filter", "engine/graph", "engine/plan",
    "engine/device", "engine/executor", "engine/pipeline", "engine/video", "engine/interop", "engine/analysis",
    "engine/api", "modules", "debugger",
    "capture/format", "capture/recorder", "capture/replay",
    "worker/process", "worker/sharing", "worker/protocol", "worker/service", "worker/client", "capture/collector",
    "viewer/model", "viewer/gui", "viewer/backend", "viewer/panels", "viewer/app",
    "cli",
]
RANK = {Path(layer).name: rank for rank, layer in enumerate(LAYERS)}
# The first layer that may include a library's headers.
RANK |= {"CL": RANK["device"], "imgui.h": RANK["gui"]}
# Earlier layers that a folder must not know of either.
FORBIDDEN = {"executor": {"filter", "graph"}, "model": {"GLFW"}, "panels": {"backend", "client"}}

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^/">]+)[^">]*[">]')


def faults(root: Path) -> Iterator[str]:
    for top in sorted({Path(layer).parts[0] for layer in LAYERS}):
        for file in sorted((root / top).rglob("*.[ch]pp")):
            name = file.relative_to(root)
            layer = next((Path(layer).name for layer in LAYERS if name.is_relative_to(layer)), None)
            if layer is None:
                yield f"{name}: its folder is in no layer"
                continue
            for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
                if not (found := INCLUDE.match(line)):
                    continue
                target = found[1]
                if target == ".." or RANK.get(target, 0) > RANK[layer] or target in FORBIDDEN.get(layer, ()):
                    yield f"{name}:{number}: {layer} must not include {target}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1])) or None)
