"""Linear light, colour tags, and figures that must follow a picture's range."""

import json
import struct
import zlib
from pathlib import Path

from media import RANDOM, Array, MediaTest, from_light, main, to_light

import numpy as np
from scipy import ndimage
from skimage import data, filters, metrics

CHECKS = (np.indices((16, 16)).sum(0) % 2 * 255).astype(np.uint8)


def chunks_of(name: str) -> dict[bytes, bytes]:
    content, found = Path(name).read_bytes()[8:], {}
    while content:
        length = int.from_bytes(content[:4], "big")
        found[content[4:8]] = content[8:8 + length]
        content = content[12 + length:]
    return found


class Colour(MediaTest):
    def tagged(self, pixels: Array, chunks: dict[bytes, bytes]) -> None:
        np.save("plain.npy", pixels)
        self.go("plain.npy -o a.png")
        content = Path("a.png").read_bytes()
        more = b"".join(struct.pack(">I", len(text)) + name + text + struct.pack(">I", zlib.crc32(name + text))
                        for name, text in chunks.items())
        Path("a.png").write_bytes(content[:33] + more + content[33:])

    def test_checks_shrink_by_the_pictures_own_curve(self) -> None:
        np.save("a.npy", CHECKS)
        self.assert_near(self.read("a.npy -f resize:scale=0.5,method=area"), 128)
        self.assert_near(self.read("a.npy -f resize:scale=0.5,method=area --linear"), 188)
        # Half of 10,000 cd/m2 in PQ, and of the peak in HLG with its system gamma.
        for chunks, level in (({b"gAMA": struct.pack(">I", 55556)}, 0.5 ** (1 / 1.8)), ({b"cICP": bytes([9, 16, 0, 1])}, 0.9265),
                              ({b"cICP": bytes([9, 18, 0, 1])}, 0.8933)):
            self.tagged(CHECKS, chunks)
            self.assert_near(self.read("a.png -f resize:scale=0.5,method=area --linear"), 255 * level, 0.51)

    def test_a_graph_in_linear_light(self) -> None:
        picture, other = RANDOM.integers(0, 65536, (2, 20, 30, 3)).astype(np.uint16)
        np.save("a.npy", picture)
        np.save("b.npy", other)
        light = to_light(picture / 65535)
        soft = ndimage.gaussian_filter(light, (1, 1, 0), mode="nearest", truncate=3)
        mixed = (1 - soft + light) / 2 * 0.5 + to_light(other / 65535) * 0.5
        ours = self.read("a.npy --linear -f gaussian:sigma=1 -f invert -f blend:opacity=0.5 -f blend:opacity=0.5,with=b.npy")
        self.assert_near(ours, 65535 * from_light(mixed), 1)

    def test_png_tags_are_honoured_and_kept(self) -> None:
        pixel = np.array([[[64, 128, 192]]], np.uint8)
        swapped = struct.pack(">8I", 31270, 32900, 15000, 6000, 30000, 60000, 64000, 33000)
        p3 = np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]])
        for chunks, shown in (({b"gAMA": struct.pack(">I", 100000)}, 255 * from_light(pixel / 255)),
                              ({b"gAMA": struct.pack(">I", 45455), b"cHRM": swapped}, pixel[..., ::-1]),
                              ({b"sRGB": b"\0", b"gAMA": struct.pack(">I", 45455)}, pixel),
                              ({b"cICP": bytes([12, 13, 0, 1])}, 255 * from_light(to_light(pixel / 255) @ p3.T))):
            self.tagged(pixel, chunks)
            self.go("a.png -o b.png --strip")
            self.assertEqual({name: text for name, text in chunks_of("b.png").items() if name[:1] != b"I"}, chunks)
            self.go("a.png -o b.tif")
            self.go("b.tif -o b.bmp")
            self.assert_near(self.read("b.bmp"), shown, 1)

    def test_hdr_keeps_its_highlights_in_floats(self) -> None:
        # BT.2408's diffuse white, and then 1,000 cd/m2.
        for transfer, signals in ((16, [0.5807, 0.7518]), (18, [0.75, 1])):
            self.tagged((65535 * np.array([signals])).round().astype(np.uint16), {b"cICP": bytes([9, transfer, 0, 1])})
            self.go("a.png -o a.exr")
            self.assert_near(self.read("a.exr").reshape(2, -1)[:, 0], [1, 1000 / 203], 0.01)
            self.go("a.png -o a.bmp")
            white, peak = self.read("a.bmp")[0, :, 1]
            self.assertTrue(220 < white < 245 and peak == 255, (white, peak))


class Ranges(MediaTest):
    def test_ssim_far_from_zero(self) -> None:
        for picture in (1000 + RANDOM.normal(0, 0.02, (64, 64)), 1000.0 * data.camera()[:128, 200:328] / 255):
            a = picture.astype(np.float32)
            b = (a + RANDOM.normal(0, 0.01, a.shape)).astype(np.float32)
            np.save("a.npy", a)
            np.save("b.npy", b)
            theirs = metrics.structural_similarity(a.astype(float), b.astype(float), data_range=1,
                                                   gaussian_weights=True, use_sample_covariance=False)
            self.assertAlmostEqual(json.loads(self.klens("compare", "a.npy", "b.npy", "--json").stdout)["ssim"], theirs, 4)

    def test_histograms_follow_the_data(self) -> None:
        halves = np.repeat(np.array([[1060, 1130]], np.uint16), 16, 1).repeat(8, 0)
        np.save("a.npy", halves)
        self.assert_near(self.read("a.npy -f threshold:method=otsu"), 65535 * (halves > 1100))
        coins = data.coins()[:128, :128]
        full = (coins - coins.min()) / np.ptp(coins)
        np.save("full.npy", full)
        equalised = self.read("full.npy -f clahe")
        for scale, offset in ((1e-9, 0), (500, -2000)):
            np.save("a.npy", offset + scale * full)
            self.assertLess(np.mean(self.read("a.npy -f threshold:method=otsu") != (full > filters.threshold_otsu(full))), 0.005)
            self.assert_near(self.read("a.npy -f clahe"), offset + scale * equalised if offset else equalised, 0.01 * max(scale, 1))

    def test_a_variance_far_from_zero(self) -> None:
        picture = np.where(np.arange(48) > 20, 0.5, 0.25) + RANDOM.normal(0, 0.02, (32, 48))
        np.save("near.npy", picture)
        np.save("far.npy", picture + 1000)
        self.assert_near(self.read("far.npy -f guided") - 1000, self.read("near.npy -f guided"), 2e-4)


if __name__ == "__main__":
    main()
