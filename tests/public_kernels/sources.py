"""Finds other programs' kernels in their unpacked packages."""

import re
from pathlib import Path

# Files that the program reads when it runs.
FOLDERS = {
    "darktable": "darktable/usr/share/darktable/kernels",
    "ufo": "ufo-filters-data/usr/share/ufo",
    "silx": "python3-silx/usr/lib/python3/dist-packages/silx/resources/opencl",
    "pyfai": "python3-pyfai/usr/lib/python3/dist-packages/pyFAI/resources/openCL",
}
# Libraries that hold their sources as strings.
LIBRARIES = {
    "ffmpeg": "libavfilter*/usr/lib/*/libavfilter.so.*",
    "opencv": "libopencv-*/usr/lib/*/libopencv_*.so.*",
    "gegl": "libgegl*/usr/lib/**/*.so*",
}
KERNEL = re.compile(rb"kernel\s+void\s+(\w+)\s*\(")
COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/", re.S)


def kernels_in(text: bytes) -> list[str]:
    return list(dict.fromkeys(name.decode() for name in KERNEL.findall(COMMENT.sub(b"", text))))


def extract(library: Path, folder: Path) -> None:
    """Each string becomes a file that is named after its first kernel."""
    folder.mkdir(parents=True, exist_ok=True)
    for text in library.read_bytes().split(b"\0"):
        if b"kernel" in text and (names := kernels_in(text)):
            (folder / f"{names[0]}.cl").write_bytes(text)


def find_sources(folder: Path) -> dict[str, Path]:
    """Each program's folder of .cl files."""
    found = {program: folder / "packages" / path for program, path in FOLDERS.items()}
    for program, pattern in LIBRARIES.items():
        found[program] = folder / "extracted" / program
        for library in sorted((folder / "packages").glob(pattern)):
            if not library.is_symlink():
                extract(library, found[program])
    for program, path in found.items():
        if not any(path.glob("*.cl")):
            raise SystemExit(f"{program}'s kernels are not in {path}; could its package be fetched?")
    return found
