"""The conversion of video's planes on the device, against FFmpeg's zscale."""

import json
from pathlib import Path

from media import RANDOM, Array, MediaTest, main

import numpy as np

BARS = "-f lavfi -i smptehdbars=s=128x72,format=gbrp -frames:v 1"
MATRICES = (("bt601", "smpte170m", "170m"), ("bt709", "bt709", "709"), ("bt2020", "bt2020nc", "2020_ncl"))


class Planes(MediaTest):
    def samples(self, name: str, kind: str = "u1") -> Array:
        return np.frombuffer(self.ffmpeg(f"-i {name} -f rawvideo -"), kind).astype(float)

    def by_zscale(self, name: str, settings: str, shape: tuple[int, int] = (72, 128)) -> Array:
        planes = self.ffmpeg(f"-i {name} -vf zscale={settings}:r=full:f=bilinear,format=gbrpf32le -f rawvideo -")
        return np.frombuffer(planes, "<f4").reshape(3, *shape)[[2, 0, 1]].transpose(1, 2, 0).clip(0, 1)

    def noise(self, pixels: str, siting: str = "left", size: tuple[int, int] = (72, 128)) -> None:
        """In every plane, and within the colours that RGB has."""
        deep = pixels[-1] != "p" and pixels != "gray"
        levels = RANDOM.integers(104, 152, 4 * size[0] * size[1])
        Path("noise.yuv").write_bytes((levels * 4).astype("<u2").tobytes() if deep else levels.astype("u1").tobytes())
        self.ffmpeg(f"-f rawvideo -pix_fmt {pixels} -s {size[1]}x{size[0]} -i noise.yuv -frames:v 1 -c:v ffv1 "
                    f"-chroma_sample_location {siting} -color_range tv -colorspace bt709 a.mkv")

    def test_bars_in_each_matrix_and_range(self) -> None:
        self.ffmpeg(f"{BARS} bars.png")
        for ours, tag, matrix in MATRICES:
            for span in ("limited", "full"):
                self.ffmpeg(f"{BARS} -vf zscale=m={matrix}:r={span},format=yuv420p -c:v ffv1 -colorspace {tag} "
                            f"-color_range {'tv' if span == 'limited' else 'pc'} -chroma_sample_location left a.mkv")
                self.assert_near(self.read("a.mkv"), 255 * self.by_zscale("a.mkv", f"min={matrix}:rin={span}:cin=left"), 0.51)
                self.go(f"bars.png --frames 2 --to 0.01 --matrix {ours} "
                        f"--range {span} --codec ffv1 --pix-fmt yuv420p -o b.mkv")
                self.assert_near(self.samples("b.mkv"), self.samples("a.mkv"), 1)

    def test_chroma_at_its_siting_and_back(self) -> None:
        for pixels, siting, size in (("yuv420p", "left", (72, 128)), ("yuv420p", "center", (34, 70)),
                                     ("yuv420p10le", "topleft", (34, 70)), ("yuv422p10le", "left", (35, 70)),
                                     ("yuv444p10le", "left", (35, 71))):
            with self.subTest(pixels=pixels, siting=siting):
                self.noise(pixels, siting, size)
                white, kind = (255, "u1") if pixels == "yuv420p" else (65535, "<u2")
                theirs = self.by_zscale("a.mkv", f"min=709:rin=limited:cin={siting}", size)
                self.assert_near(self.read("a.mkv")[1:-1, 1:-1], white * theirs[1:-1, 1:-1], 0.6)
                self.go("a.mkv -f invert -f invert --codec ffv1 -o b.mkv")
                self.assert_near(self.samples("b.mkv", kind), self.samples("a.mkv", kind), 1)

    def test_y4m_of_every_layout(self) -> None:
        for pixels in ("gray", "gray12le", "yuv422p10le", "yuv444p16le", "yuva444p"):
            self.ffmpeg(f"-f lavfi -i gradients=s=66x35:seed=1:c0=0x406080:c1=0xa08060 -frames:v 2 -pix_fmt {pixels} -strict -1 a.y4m")
            self.go("a.y4m -f invert -f invert -o b.y4m")
            kind = "<u2" if pixels.endswith("le") else "u1"
            self.assertEqual(self.probe("b.y4m", "stream=pix_fmt"), [{"pix_fmt": pixels}])
            self.assert_near(self.samples("b.y4m", kind), self.samples("a.y4m", kind), 1)

    def test_an_untagged_matrix_follows_the_size(self) -> None:
        for size, matrix in (((576, 720), "170m"), ((720, 1280), "709")):
            self.ffmpeg(f"-f lavfi -i color=0xc04020:s={size[1]}x{size[0]} -frames:v 1 -pix_fmt yuv420p a.y4m")
            self.assert_near(self.read("a.y4m"), 255 * self.by_zscale("a.y4m", f"min={matrix}:rin=limited", size), 0.51)

    def test_a_blur_of_the_planes_is_that_of_the_picture(self) -> None:
        self.go("sample:portrait -o a.png")
        self.ffmpeg("-i a.png -vf scale=128:128,eq=contrast=0.8 -pix_fmt yuv420p a.y4m")
        for sigma in (0.5, 3):
            report = self.klens("run", "a.y4m", "-f", f"gaussian:sigma={sigma}", "-o", "planes.y4m", "--json").stdout
            self.assertEqual([one["name"] for one in json.loads(report)["passes"]].count("unpack_video"), 3)
            self.go(f"a.y4m -f gaussian:sigma={sigma} -f invert -f invert -o rgb.y4m")
            self.assert_near(self.samples("planes.y4m"), self.samples("rgb.y4m"), 2)


if __name__ == "__main__":
    main()
