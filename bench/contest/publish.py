#!/usr/bin/env python3
"""Puts a table that bench/contest printed into docs/performance.md, between the comments of that name."""
import argparse
import sys
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs" / "performance.md"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="such as gpu or cpu")
    parser.add_argument("table", type=Path)
    options = parser.parse_args()
    start, end = f"<!-- contest {options.name} -->\n", "<!-- end of contest -->"
    before, found, rest = PAGE.read_text(encoding="utf-8").partition(start)
    if not found:
        sys.exit(f"{PAGE} has no line {start}")
    PAGE.write_text(before + start + options.table.read_text(encoding="utf-8") + rest[rest.index(end):], encoding="utf-8")


if __name__ == "__main__":
    main()
