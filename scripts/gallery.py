#!/usr/bin/env python3
"""Writes docs/gallery.md and its pictures from what the filter files say of themselves.

With --check it writes nothing, and fails if the page is out of date or a picture is missing.
"""
import argparse
import itertools
import json
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "gallery.md"
PICTURES = ROOT / "docs" / "images" / "gallery"

# Cuts out the portrait's head.
CLOSE_UP = ROOT / "scripts" / "lib" / "close_up.cl"

# For filters that remember.
MOVING = ["--frames", "12", "-f", str(ROOT / "scripts" / "lib" / "moving.cl")]

Json = dict[str, Any]


def example_of(filter_: Json) -> str:
    return ":".join(part for part in (filter_["name"], filter_["example"]) if part)


def accepted(parameter: Json) -> str:
    if "choices" in parameter:
        return ", ".join(parameter["choices"])
    if parameter["min"] is not None:
        return f"{parameter['min']:.10g} to {parameter['max']:.10g}"
    words = {"bool": "true, false", "matrix": "rows of numbers", "picture": "a picture file", "cube": "a .cube file"}
    return words.get(parameter["type"], str(parameter["type"]))


def parameter_row(parameter: Json) -> str:
    default = parameter["default"]
    shown = f"{default:.10g}" if isinstance(default, float) else str(default).lower()
    return f"| `{parameter['name']}` | {shown} | {accepted(parameter)} | {parameter['help']} |"


def section(filter_: Json) -> list[str]:
    name = filter_["name"]
    blocks = [f"### {name}", f"![{name}](images/gallery/{name}.jpg)", f"`-f '{example_of(filter_)}'`"]
    blocks += [textwrap.fill(text, 120) for text in f"{filter_['description']} {filter_['details']}".split("\n\n")]
    if filter_["parameters"]:
        rows = ["| parameter | default | takes | meaning |", "|---|---|---|---|"]
        blocks.append("\n".join(rows + [parameter_row(parameter) for parameter in filter_["parameters"]]))
    return blocks


def page(filters: list[Json]) -> str:
    groups = [(name, list(members)) for name, members in itertools.groupby(filters, lambda f: str(f["category"]))]
    index = [f"| {name} | " + ", ".join(f"[{f['name']}](#{f['name']})" for f in members) + " |" for name, members in groups]
    blocks = [
        "# Gallery",
        "`scripts/gallery.py` makes this page from the files in `kernels/`; edit those instead. "
        "[Filters](filters.md) has\nwhat holds for all of them. Each example starts from this picture. For filters that remember, it has noise and a turning\n"
        "disc, and the twelfth frame is shown.",
        "![The original](images/gallery/original.jpg)",
        "\n".join(["| category | filters |", "|---|---|"] + index),
    ]
    for name, members in groups:
        blocks.append(f"## {name}")
        for filter_ in members:
            blocks += section(filter_)
    return "\n\n".join(blocks) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--klens", default=str(ROOT / "build" / "klens"), help="the program to ask")
    arguments = parser.parse_args()
    filters: list[Json] = json.loads(subprocess.check_output([arguments.klens, "filters", "--json"]))["filters"]
    if arguments.check:
        pictured = all((PICTURES / f"{filter_['name']}.jpg").exists() for filter_ in filters)
        if pictured and PAGE.read_text(encoding="utf-8") == page(filters):
            return 0
        print(f"{PAGE} is out of date; run scripts/gallery.py", file=sys.stderr)
        return 1
    PICTURES.mkdir(parents=True, exist_ok=True)
    for name, chain in [("original", [])] + [(f["name"], [*(MOVING if f["remembers"] else []), "-f", example_of(f)]) for f in filters]:
        command = [arguments.klens, "run", "sample:portrait", "-f", str(CLOSE_UP), *chain, "-o", str(PICTURES / f"{name}.jpg")]
        subprocess.run(command, check=True, cwd=ROOT)
    PAGE.write_text(page(filters), encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
