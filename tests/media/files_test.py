"""Pictures and their metadata, against the formats' own tools."""

import io
import json
import os
import struct
import zlib
from pathlib import Path
from unittest import mock

from media import RANDOM, Array, MediaTest, main

import numpy as np
import tifffile
from PIL import Image
from skimage import color

RAMP = np.arange(1024, dtype=np.uint16).reshape(32, 32)
COLOURS = RANDOM.integers(0, 65536, (12, 20, 4)).astype(np.uint16)
SMOOTH = np.dstack(np.meshgrid(np.arange(64) * 3 + 30, np.arange(48) * 4 + 20) + [np.full((48, 64), 90)]).astype(np.uint8)


def opened(name: str) -> Image.Image:
    return Image.open(io.BytesIO(Path(name).read_bytes()))


def plain_tiff(data: bytes, tags: dict[int, int]) -> bytes:
    fields = {**tags, 273: 8, 279: len(data)}
    return (struct.pack("<2sHI", b"II", 42, 8 + len(data)) + data + struct.pack("<H", len(fields)) +
            b"".join(struct.pack("<HHII", tag, 4, 1, fields[tag]) for tag in sorted(fields)) + bytes(4))


class Tiffs(MediaTest):
    def through(self, samples: Array, **options: object) -> Array:
        tifffile.imwrite("a.tif", samples, **options)
        return self.read("a.tif")

    def test_every_kind_of_sample(self) -> None:
        layouts: list[dict[str, object]] = [{"byteorder": ">", "tile": (16, 16)}, {"planarconfig": "separate", "compression": "zlib"}]
        for kind in ("f2", "f4", "f8", "u4", "i1", "i2", "i4", "u8"):
            for options in layouts:
                most = 1 if kind[0] == "f" else np.iinfo(kind).max
                samples = (RANDOM.uniform(0 if kind[0] == "u" else -0.99, 0.99, (20, 24, 3)) * most).astype(kind)
                stored = samples.transpose(2, 0, 1) if "planarconfig" in options else samples
                self.assert_near(self.through(stored, photometric="rgb", **options), samples / most, 1e-7)
        for bits in (1, 4, 10, 12, 14):
            samples = RANDOM.integers(0, 1 << bits, (4, 7))
            rows = np.packbits((samples[..., None] >> np.arange(bits)[::-1] & 1).reshape(4, -1), axis=1)
            Path("a.tif").write_bytes(plain_tiff(rows.tobytes(), {256: 7, 257: 4, 258: bits, 262: 1}))
            self.assert_near(self.read("a.tif"), samples * (255 if bits < 8 else 65535) / ((1 << bits) - 1), 0.5)
        tifffile.imwrite("a.tif", np.zeros((2, 2), np.complex64))
        self.assertIn("complex", self.go("a.tif -o a.png", 1))

    def test_bands(self) -> None:
        bands = {"photometric": "minisblack", "planarconfig": "contig"}
        self.assert_near(self.through(COLOURS[..., :3], **bands), COLOURS[..., :3])
        self.assertEqual(self.go("a.tif -o b.tif"), "")
        self.assert_near(self.through(np.dstack([COLOURS, COLOURS]), **bands), COLOURS[..., :3])
        self.assertIn("b.tif lacks 5 channels", self.go("a.tif -o b.tif"))

    def test_every_photometric_kind_keeps_depth_and_alpha(self) -> None:
        alpha = {"extrasamples": ["unassalpha"]}
        self.assert_near(self.through(RAMP, photometric="miniswhite"), 65535 - RAMP)
        self.assert_near(self.through(COLOURS[..., 2:], photometric="miniswhite", **alpha),
                         np.dstack([65535 - COLOURS[..., 2], COLOURS[..., 3]]))
        table = RANDOM.integers(0, 65536, (3, 65536)).astype(np.uint16)
        self.assert_near(self.through(RAMP, photometric="palette", colormap=table), table.T[RAMP])
        inks = np.dstack([COLOURS, COLOURS[..., 0]])
        ideal = (65535.0 - COLOURS[..., :3]) * (65535.0 - COLOURS[..., 3:]) / 65535
        self.assert_near(self.through(inks, photometric="separated", planarconfig="contig", **alpha),
                         np.dstack([ideal, COLOURS[..., 0]]), 0.5)

        rgb = 0.2 + COLOURS[..., :3] / 110000
        ycbcr = color.rgb2ypbpr(rgb) * 65535 + (0, 32768, 32768)
        options = {"subsampling": (1, 1), "extratags": [(532, 5, 6, (0, 1, 65535, 1, 32768, 1, 65535, 1, 32768, 1, 65535, 1))]}
        self.assert_near(self.through(ycbcr.round().astype("u2"), photometric="ycbcr", **options), rgb * 65535, 3)
        grays = np.linspace(0.1, 0.9, 240).reshape(12, 20)
        lab = np.dstack([color.rgb2lab(color.gray2rgb(grays))[..., 0] * 655.35, 0 * grays, 0 * grays, COLOURS[..., 3]])
        self.assert_near(self.through(lab.round().astype("u2"), photometric="cielab", **alpha),
                         np.dstack([grays * 65535] * 3 + [COLOURS[..., 3]]), 8)
        # sRGB's red, under D50.
        self.assert_near(self.through(np.array([[[138, 81, 70]]], "u1"), photometric="cielab"), [255, 0, 0], 2)


class Formats(MediaTest):
    def test_other_programs_read_what_is_written(self) -> None:
        np.save("deep.npy", COLOURS)
        np.save("a.npy", (COLOURS >> 8).astype(np.uint8))
        self.go("a.npy -o a.webp --quality 100")
        self.assert_near(np.array(opened("a.webp")), COLOURS >> 8)
        self.go("deep.npy -o a.ppm")
        self.assert_near(np.frombuffer(self.ffmpeg("-i a.ppm -pix_fmt rgb48le -f rawvideo -"), "<u2"), COLOURS[..., :3].ravel())
        self.assertIn("-f gray", self.go("a.npy -o a.pgm", 1))
        np.save("gray.npy", RAMP)
        self.go("gray.npy -o a.pgm")
        self.assert_near(np.array(opened("a.pgm")), RAMP)
        self.go("gray.npy -o a.pfm")
        kind, size, order, data = Path("a.pfm").read_bytes().split(b"\n", 3)
        self.assertEqual((kind, size, order), (b"Pf", b"32 32", b"-1.0"))
        self.assert_near(np.frombuffer(data, "<f4").reshape(32, 32)[::-1], RAMP / 65535, 1e-9)

    def test_arrays_are_pictures(self) -> None:
        for array in (COLOURS, np.asfortranarray(COLOURS[..., :3]), COLOURS[..., :2].astype(">u2"), RAMP / 7.0 - 9,
                      RAMP.astype(np.int64), RAMP.astype(np.float16)):
            np.save("a.npy", array)
            self.assert_near(self.read("a.npy"), array, 1e-5)
        np.save("a.npy", RAMP > 9)
        self.assert_near(self.read("a.npy"), 255 * (RAMP > 9))
        np.save("a.npy", np.zeros((3, 9, 9)))
        self.assertIn("its shape is (3, 9, 9)", self.go("a.npy -o a.png", 1))

    def test_heic_avif_and_jpeg_xl(self) -> None:
        Image.fromarray(SMOOTH).save("a.jpg", quality=100, subsampling=0)
        self.tool("exiftool", "-Artist=Ada", "-XMP:Title=Dawn", "a.jpg")
        original = self.read("a.jpg")
        self.tool("heif-enc", "-q", 100, "-o", "a.heic", "a.jpg")
        self.tool("avifenc", "-s", 10, "--min", 0, "--max", 0, "a.jpg", "a.avif")
        self.tool("cjxl", "a.jpg", "a.jxl")
        for name in ("a.heic", "a.avif", "a.jxl"):
            self.assert_near(self.read(name), original, 6)
            self.go(f"{name} -o b.png")
            self.assertEqual(self.tool("exiftool", "-s3", "-Artist", "-Title", "b.png").split(), [b"Ada", b"Dawn"], name)
            Path("cut").write_bytes(Path(name).read_bytes()[:-60])
            self.assertIn("cut short", self.go("cut -o b.png", 1))
        np.save("deep.npy", COLOURS[..., :3])
        self.go("deep.npy -o deep.png")
        self.tool("cjxl", "-d", 0, "deep.png", "a.jxl")
        self.assert_near(self.read("a.jxl"), COLOURS[..., :3])
        np.save("deep.npy", COLOURS)
        self.go("deep.npy -o deep.png")
        self.tool("avifenc", "-s", 10, "-l", "-d", 12, "--irot", 1, "--imir", 1, "deep.png", "a.avif")
        self.assert_near(self.read("a.avif"), np.rot90(COLOURS)[:, ::-1], 16)

    def test_gray_stays_gray(self) -> None:
        Image.fromarray(SMOOTH[..., 0]).save("a.png")
        for before, after in (("png", "tif"), ("tif", "jpg"), ("jpg", "pgm"), ("pgm", "png")):
            self.go(f"a.{before} -f invert -o a.{after}")
            self.assertEqual(opened(f"a.{after}").mode, "L")

    def test_a_header_alone_costs_little_memory(self) -> None:
        Image.fromarray(SMOOTH).save("a.png")
        for kind in ("jpg", "exr", "bmp"):
            self.go(f"a.png -o a.{kind}")
        png, jpeg, exr, bmp = (Path(f"a.{kind}").read_bytes() for kind in ("png", "jpg", "exr", "bmp"))
        header = b"IHDR" + struct.pack(">II", 22000, 22000) + png[24:29]
        at = jpeg.index(b"\xff\xc0") + 5
        files = [png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:],
                 jpeg[:at] + struct.pack(">HH", 22000, 22000) + jpeg[at + 4:],
                 exr.replace(struct.pack("<4i", 0, 0, 63, 47), struct.pack("<4i", 0, 0, 21999, 21999)),
                 bmp[:18] + struct.pack("<II", 22000, 22000) + bmp[26:], b"P6 22000 22000 255 " + bytes(9999),
                 b"#?RADIANCE\n\n-Y 22000 +X 22000\n" + bytes(9999),
                 plain_tiff(bytes(99), {256: 22000, 257: 22000, 258: 32, 262: 1, 339: 3})]
        for content in files:
            Path("damaged").write_bytes(content)
            peak, said = self.peak_megabytes("damaged -o b.png")
            self.assertIn("damaged, cut short", said)
            self.assertLess(peak, 200, content[:4])

    def peak_bytes_for_each_pixel(self, arguments: str) -> float:
        words = f"a.bmp {arguments}"
        peaks = []
        for side in (100, 4000):
            Image.fromarray(SMOOTH).resize((side, side)).save("a.bmp")
            self.go(words)
            peaks.append(self.peak_megabytes(words)[0])
        return (peaks[1] - peaks[0]) * 2**20 / 4000**2

    def test_a_chain_holds_only_one_stages_input_and_output(self) -> None:
        # Two pictures of 8 bytes a pixel. The source would be 4 more.
        self.assertLess(self.peak_bytes_for_each_pixel("--graph box,box,box,box,box -o b.bmp"), 18)

    @mock.patch.dict(os.environ, POCL_MAX_PTHREAD_COUNT="2")
    def test_the_pictures_between_passes_are_not_held_whole(self) -> None:
        # They would add 16 to the 8 of the input and the result.
        self.assertLess(self.peak_bytes_for_each_pixel("-f guided -o b.jpg"), 16)


class Metadata(MediaTest):
    def tags(self, file: str) -> dict[str, object]:
        return dict(json.loads(self.tool("exiftool", "-j", "-n", "-G1", file))[0])

    def test_it_survives_every_format_upright(self) -> None:
        Image.fromarray(SMOOTH).save("0.jpg", dpi=(300, 150))
        self.tool("exiftool", "-n", "-Orientation=6", "-XMP-tiff:Orientation=6", "-Make=Acme", "-ISO=200",
                  "-GPSLatitude=51.5", "-ExifImageWidth=64", "-XMP:Title=Früh", "0.jpg")
        names = ["0.jpg", "1.png", "2.tif", "3.webp", "4.tif", "5.jpg"]
        for before, after in zip(names, names[1:]):
            self.go(f"{before} -o {after}")
            tags = self.tags(after)
            wanted = {"IFD0:Orientation": 1, "XMP-tiff:Orientation": 1, "IFD0:Make": "Acme", "ExifIFD:ISO": 200,
                      "GPS:GPSLatitude": 51.5, "ExifIFD:ExifImageWidth": 48, "XMP-dc:Title": "Früh",
                      "IFD0:XResolution": 150, "IFD0:YResolution": 300, "Composite:ImageSize": "48 64"}
            self.assertEqual({key: tags.get(key) for key in wanted}, wanted, after)
        for name in ("bare.jpg", "bare.png", "bare.tif", "bare.webp"):
            self.go(f"5.jpg --strip -o {name}")
            self.assertEqual([key for key in self.tags(name) if any(word in key for word in ("GPS", "XMP", "Make"))], [])
        self.assertNotIn("dpi", opened("bare.png").info)

    def test_resolution_alone(self) -> None:
        Image.fromarray(SMOOTH).save("a.png", dpi=(300, 300))
        for before, after in (("png", "tif"), ("tif", "jpg"), ("jpg", "png")):
            self.go(f"a.{before} -o a.{after}")
            self.assert_near(np.array(opened(f"a.{after}").info["dpi"], float), 300, 0.001)

    def test_exr_keeps_windows_attributes_and_glow(self) -> None:
        glow = np.zeros((4, 4, 4), np.float32)
        glow[1, 1, :3] = 2
        glow[3, 3] = 0.25, 0.25, 0.25, 0.5
        np.save("glow.npy", glow)
        self.go("glow.npy -o plain.exr")
        data = b"dataWindow\0box2i\0\x10\0\0\0"
        display = data.replace(b"data", b"display")
        box = struct.pack("<4i", 0, 0, 3, 3)
        content = Path("plain.exr").read_bytes().replace(data + box, data + struct.pack("<4i", 3, 0, 6, 3))
        Path("moved.exr").write_bytes(content.replace(display + box, display + struct.pack("<4i", 0, -2, 9, 5)))
        self.tool("exrstdattr", "-owner", "Ada", "moved.exr", "a.exr")
        for spec, windows in (("scale=1", ("(3 0) - (6 3)", "(0 -2) - (9 5)")), ("scale=2", ("(6 0) - (13 7)", "(0 -4) - (19 11)"))):
            self.go(f"a.exr -f resize:{spec} -o b.exr")
            header = self.tool("exrheader", "b.exr").decode()
            for text in (f"dataWindow (type box2i): {windows[0]}", f"displayWindow (type box2i): {windows[1]}", '"Ada"'):
                self.assertIn(text, header)
        self.assert_near(self.read("a.exr -f resize:scale=1"), glow, 1e-6)

        wide = np.zeros((31, 31, 4), np.float32)
        wide[15, 15, :3] = 2
        wide[0, 0, 3] = 1
        np.save("hidden.npy", wide)
        self.go("hidden.npy -o wide.exr")
        bell = np.exp(-0.5 * (np.arange(-3, 4)) ** 2)
        self.assert_near(self.read("wide.exr -f gaussian:sigma=1")[12:19, 12:19, 0], 2 * np.outer(bell, bell) / bell.sum() ** 2, 1e-5)
        # With straight alpha, the same numbers are a colour that cannot be seen.
        self.assertEqual(self.read("hidden.npy -f gaussian:sigma=1")[15, 16, 0], 0)


if __name__ == "__main__":
    main()
