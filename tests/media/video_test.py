"""Clips in and out, as FFmpeg's own programs see them."""

import json
import os
import signal
import subprocess
from pathlib import Path

from media import KLENS, Array, MediaTest, main

import numpy as np

SOURCE = "-f lavfi -i testsrc2=s=96x64:r=25:d=4 -f lavfi -i sine=d=4:r=48000"
SUBTITLES = "1\n00:00:00,500 --> 00:00:01,500\nFirst\n\n2\n00:00:03,000 --> 00:00:03,500\nSecond\n"


class Clips(MediaTest):
    def times(self, name: str) -> Array:
        return np.array([float(frame.get("best_effort_timestamp_time", "nan")) for frame in self.probe(name, "frame=best_effort_timestamp_time")])

    def sound(self, name: str) -> list[tuple[float, str]]:
        return [(round(float(one["pts_time"]), 3), one["data_hash"]) for one in self.probe(name, "packet=pts_time,data_hash", "a")]

    def shown(self, name: str, filters: str = "null") -> Array:
        return np.frombuffer(self.ffmpeg(f"-i {name} -an -sn -vf {filters} -fps_mode passthrough -pix_fmt gray -f rawvideo -"), "u1").astype(float)

    def test_lossless_keeps_everything(self) -> None:
        Path("a.srt").write_text(SUBTITLES)
        self.ffmpeg(f"{SOURCE} -i a.srt -map 0 -map 1 -map 2 -vf setsar=4/3,setpts=N+N*N/50 -fps_mode passthrough -c:v ffv1 "
                    "-pix_fmt yuv444p10le -colorspace bt2020nc -color_primaries bt2020 -color_trc smpte2084 -color_range tv "
                    "-c:a aac -metadata title=Dawn -metadata:s:a language=deu a.mkv")
        self.go("a.mkv --codec ffv1 -o b.mkv")
        self.assertEqual(*(self.ffmpeg(f"-i {name} -map 0:v -fps_mode passthrough -f md5 -") for name in ("a.mkv", "b.mkv")))
        self.assert_near(self.times("b.mkv"), self.times("a.mkv"))
        self.assertEqual(self.sound("b.mkv"), self.sound("a.mkv"))
        self.assertEqual(self.ffmpeg("-i b.mkv -f srt -"), self.ffmpeg("-i a.mkv -f srt -"))
        facts = "stream=pix_fmt,sample_aspect_ratio,color_space,color_primaries,color_transfer,color_range"
        self.go("a.mkv -f invert --codec-option preset=ultrafast -o b.mp4")
        for name in ("b.mkv", "b.mp4"):
            self.assertEqual(self.probe(name, facts), self.probe("a.mkv", facts))
            self.assertEqual(self.probe(name, "stream=index:stream_tags=language", "a")[0]["tags"], {"language": "deu"})
            self.assertIn(b"title=Dawn", self.ffmpeg(f"-i {name} -f ffmetadata -"))
        self.assertIn(b"Second", self.ffmpeg("-i b.mp4 -f srt -"))

    def test_a_phones_clip_stays_upright_and_in_sync(self) -> None:
        self.ffmpeg(f"{SOURCE} -vf select=lt(mod(n\\,7)\\,4) -fps_mode passthrough -pix_fmt yuv420p -c:a aac flat.mp4")
        content = Path("flat.mp4").read_bytes()
        at = content.index(b"tkhd") + 44
        Path("a.mp4").write_bytes(content[:at] + np.array([0, 65536, 0, -65536, 0], ">i4").tobytes() + content[at + 20:])
        # It darkens the top, as the picture is seen.
        Path("top.cl").write_text("kernel void top(read_only image2d_t a, write_only image2d_t b) {"
                                  "int2 at = (int2)(get_global_id(0), get_global_id(1));"
                                  "write_imagef(b, at, at.y < 16 ? (float4)(0, 0, 0, 1) : read_imagef(a, at)); }")
        for name in ("b.mp4", "b.mkv"):
            self.go(f"a.mp4 -f top.cl --crf 0 -o {name}")
            ours, theirs = (self.shown(one).reshape(-1, 96, 64) for one in (name, "a.mp4"))
            self.assertEqual(ours[:, :15].max(), 0)
            self.assertLess(np.abs(ours[:, 17:] - theirs[:, 17:]).mean(), 1.5)
            self.assert_near(self.times(name), self.times("a.mp4"), 0.0006)
            self.assertEqual([md5 for _, md5 in self.sound(name)], [md5 for _, md5 in self.sound("a.mp4")])
            self.assert_near([time for time, _ in self.sound(name)], [time for time, _ in self.sound("a.mp4")], 0.0011)
        self.assertEqual(abs(self.probe("b.mp4", "stream=index:stream_side_data=rotation")[0]["side_data_list"][0]["rotation"]), 90)

    def test_from_and_to(self) -> None:
        for name in ("a.mp4", "a.ts", "a.y4m"):
            self.ffmpeg(f"{SOURCE} -pix_fmt yuv420p -g 20 {name}")
            self.go(f"{name} --from 0:02.5 --to 3100ms --codec ffv1 -o b.mkv")
            self.assert_near(self.shown("b.mkv"), self.shown(name, "trim=2.5:3.1"))
            self.assertLess(self.times("b.mkv")[0], 0.04)
            if name != "a.y4m":
                self.assert_near([self.sound("b.mkv")[i][0] for i in (0, -1)], [0, 0.6], 0.025)
        self.assertIn("no frame from --from on", self.go("a.mp4 --from 9 -o c.mp4", 1))
        self.assertIn("Choose it with --from", self.go("a.mp4 -o c.png", 1))
        self.go("a.mp4 --from 1 -o c.png")
        self.go("a.mp4 --to 1.01 -o %02d.png")
        self.assertEqual(Path("c.png").read_bytes(), Path("26.png").read_bytes())

    def test_numbered_pictures(self) -> None:
        for number in (7, 8, 10):
            np.save(f"in{number:03}.npy", np.full((16, 16, 3), 20 * number, np.uint8))
        self.assertIn("lacks 1 number between 7 and 10", self.go("in%03d.npy -f invert -o out%d.npy"))
        self.assertEqual({path.name: np.load(path).max() for path in Path().glob("out*")}, {"out7.npy": 115, "out8.npy": 95, "out10.npy": 55})
        self.go("in%03d.npy --rate 29.97 -o a.mp4")
        self.assertEqual(self.probe("a.mp4", "stream=pix_fmt,r_frame_rate,nb_frames"),
                         [{"pix_fmt": "yuv420p", "r_frame_rate": "30000/1001", "nb_frames": "3"}])
        self.assert_near(self.shown("a.mp4")[::256], [140, 160, 200], 2)
        self.assertIn("--force", self.go("in%03d.npy -o in%03d.npy", 2))

    def test_other_containers_pipes_and_folders(self) -> None:
        self.ffmpeg(f"{SOURCE} -t 1 -c:v ffv1 -pix_fmt yuv420p -c:a pcm_s16le a.mkv")
        for name in ("b.webm", "b.avi", "b.mpg", "b.mp4", "b.gif"):
            self.go(f"a.mkv -o {name}")
            self.assertLess(np.abs(self.shown(name) - self.shown("a.mkv")).mean(), 12 if name == "b.gif" else 3, name)
            if name != "b.gif":
                tone = np.frombuffer(self.ffmpeg(f"-i {name} -ar 48000 -f f32le -"), "f4")[:40000]
                self.assertAlmostEqual(np.abs(np.fft.rfft(tone)).argmax() * 1.2, 440, delta=1.2)
        piped = subprocess.run([KLENS, "run", "-", "--extension", "mp4", "-o", "-"], input=Path("a.mkv").read_bytes(),
                               capture_output=True, check=True)
        Path("piped.mp4").write_bytes(piped.stdout)
        self.go("b.gif -o gif.mp4")
        self.go("a.mkv b.avi -o out/")
        self.assertEqual([len(self.times(name)) for name in ("piped.mp4", "gif.mp4", "out/a.mkv", "out/b.avi")], [25] * 4)

    def test_containers_of_one_rate_stay_in_sync(self) -> None:
        # Each frame's level is its time, and the second and third seconds have few.
        self.ffmpeg("-f lavfi -i color=s=96x64:r=25:d=4,geq=16+2*N:128:128 -f lavfi -i sine=d=4:r=44100 -vf "
                    "select=not(between(n\\,25\\,74)*mod(n\\,10)) -fps_mode passthrough -crf 0 -c:a aac a.mp4")
        for name in ("b.ts", "b.avi", "b.mpg", "b.mxf", "b.ogv", "b.flv"):
            self.assertNotIn("left out", self.go(f"a.mp4 -o {name}"))
            frames, first = np.unique(np.round(self.shown(name)[::96 * 64] * 219 / 255 / 2), return_index=True)
            self.assertEqual(len(frames), 55, name)
            times = self.times(name)
            self.assertLess(np.nanmax(np.abs(times[first] - times[0] - frames / 25)), 0.041, name)
            self.assertGreater(len(self.sound(name)), 20)
        self.assertIn("no sound", self.go("a.mp4 -o b.y4m"))

    def test_colours_survive_where_tags_do_not(self) -> None:
        bars = "-f lavfi -i color=0xc04020:s=96x64:d=0.2,format=rgb24 -vf scale=out_color_matrix={0}:out_range={1},format=yuv420p -colorspace {0} -color_range {1} -c:v libx264"
        self.ffmpeg(bars.format("bt709", "pc") + " a.ts")
        self.ffmpeg(bars.format("smpte170m", "tv") + " b.ts")
        Path("joined.ts").write_bytes(Path("a.ts").read_bytes() + Path("b.ts").read_bytes())
        for words in ("a.ts -o c.avi", "a.ts -o c.mpg", "a.ts -o c.flv", "a.ts -o c.ts", "a.ts --codec mpeg4 -o c.mp4",
                      "joined.ts -o c.mkv", "joined.ts -f gaussian -o c.mkv"):
            self.go(words)
            shown = self.ffmpeg(f"-i {words.split()[-1]} -vf scale=flags=accurate_rnd+full_chroma_int -pix_fmt rgb24 -f rawvideo -")
            self.assertLessEqual(np.abs(np.frombuffer(shown, "u1").reshape(-1, 3) - np.array([192, 64, 32])).max(), 4, words)
        self.assertIn("cannot hold the colour tags", self.go("a.ts --codec ffv1 -o c.avi"))

    def test_alpha(self) -> None:
        self.ffmpeg("-f lavfi -i color=red@0.5:s=96x64:d=0.2,format=yuva420p a.webm")
        for codec in ("vp8", "vp9"):
            self.go(f"a.webm --codec {codec} -o b.webm")
            self.go("b.webm -o new/%d.npy")
            self.assert_near(np.load("new/3.npy")[..., 3], 127.5, 2)
        self.assertIn("without the alpha", self.go("a.webm -o b.mp4"))

    def test_a_header_alone_costs_little_memory(self) -> None:
        self.ffmpeg(f"{SOURCE} -an -t 0.04 a.gif")
        content = Path("a.gif").read_bytes()
        Path("a.gif").write_bytes(content[:6] + np.array([15000, 15000], "<u2").tobytes() + content[10:])
        Path("a.y4m").write_bytes(b"YUV4MPEG2 W22000 H22000 F25:1\nFRAME\n" + bytes(999))
        for words in ("a.gif -o b.png", "a.gif -o b.mkv", "a.y4m -o b.y4m"):
            peak, said = self.peak_megabytes(words)
            self.assertRegex(said, "cannot read|cut short")
            self.assertLess(peak, 200, words)

    def test_wrong_requests_write_nothing(self) -> None:
        self.ffmpeg(f"{SOURCE} -t 0.2 -pix_fmt yuv420p a.mp4")
        Path("text.mp4").write_text("no video")
        for words, status, message in (("a.mp4 --codec h246 -o b.mp4", 2, "no video encoder for 'h246'"),
                                       ("a.mp4 --codec libx264 -o b.webm", 2, "webm cannot hold h264"),
                                       ("a.mp4 --codec ffv1 --crf 3 -o b.mkv", 2, "ffv1 has no such setting"),
                                       ("a.mp4 --codec-option presto=1 -o b.mkv", 2, "presto=1"),
                                       ("a.mp4 --pix-fmt rgb9 -o b.mp4", 2, "it takes yuv420p"),
                                       ("a.mp4 --from 2 --to 1 -o b.mp4", 2, "later than --from"),
                                       ("a.mp4 --from soon -o b.mp4", 2, "not 'soon'"), ("a.mp4 -o a.mp4", 2, "--force"),
                                       ("a.mp4 --crf 3 -o b.y4m", 2, "for a video file"), ("a.mp4 -o b.mp5", 2, "cannot write b.mp5"),
                                       ("sample:chart -o b.mp4", 2, "--frames"), ("text.mp4 -o b.mp4", 1, "cannot read text.mp4"),
                                       ("no%d.png -o b.mp4", 1, "no file has such a name")):
            self.assertIn(message, self.go(words, status))
        self.assertEqual(list(Path().glob("b.*")), [])

    def test_a_truncated_clip_gives_what_it_has(self) -> None:
        for name, options in (("a.mp4", "-movflags faststart"), ("a.mkv", ""), ("a.avi", ""), ("a.y4m", ""),
                              ("a.ts", ""), ("a.m2ts", ""), ("a.ogv", ""), ("a.flv", ""), ("a.mpg", ""), ("a.wmv", ""), ("a.gif", "-an")):
            self.ffmpeg(f"{SOURCE} -pix_fmt yuv420p -threads 1 {options} {name}")
            self.assertNotIn("cut short", self.go(f"{name} -o b.y4m"))
            os.truncate(name, Path(name).stat().st_size * 2 // 3 | 1)
            run = self.klens("run", name, "--codec", "ffv1", "-o", "b.mkv", "--json", status=1)
            self.assertIn("cut short", run.stderr)
            self.assertEqual(json.loads(run.stdout)["frames"], len(self.times("b.mkv")))
            self.assertAlmostEqual(len(self.times("b.mkv")), len(self.times(name)), delta=1)

    def test_a_cut_in_a_packet_s_header_near_the_end_is_noticed(self) -> None:
        # AVI's packets are placed by their data, and the others by their headers.
        for name, shift in ("a.avi", -4), ("a.flv", 5), ("a.mpg", 5), ("a.vob", 5), ("a.mxf", 5):
            self.ffmpeg(f"{SOURCE} -pix_fmt yuv420p {name}")
            self.assertNotIn("cut short", self.go(f"{name} -o b.y4m"))
            os.truncate(name, [int(packet["pos"]) for packet in self.probe(name, "packet=pos") if "pos" in packet][-3] + shift)
            self.assertIn("cut short", self.go(f"{name} -o b.y4m", 1))

    def test_a_clip_that_was_streamed_is_whole(self) -> None:
        for kind in "avi", "flv", "mpeg", "matroska", "asf", "mxf":
            Path(f"streamed.{kind}").write_bytes(self.ffmpeg(f"{SOURCE} -t 0.4 -pix_fmt yuv420p -f {kind} -"))
            self.assertNotIn("cut short", self.go(f"streamed.{kind} -o b.y4m"))

    def test_an_interrupted_run_leaves_the_old_file(self) -> None:
        Path("b.mp4").write_text("old")
        for sign in (signal.SIGINT, signal.SIGKILL):
            with subprocess.Popen([KLENS, "run", "sample:chart", "--frames", "99999", "--progress", "-o", "b.mp4"],
                                  stderr=subprocess.PIPE, text=True) as run:
                assert run.stderr
                self.assertTrue(any(line.startswith("progress") and line.split()[1] != "0" for line in run.stderr))
                run.send_signal(sign)
                run.stderr.read()
            self.assertEqual({path.name: path.read_text() for path in Path().iterdir()}, {"b.mp4": "old"})

    def test_memory_is_flat(self) -> None:
        self.ffmpeg("-f lavfi -i testsrc2=s=96x64:d=400 -f lavfi -i sine=d=400:r=8000 -c:v mpeg4 -c:a pcm_s16le a.mkv")
        _, short, long = (self.peak_megabytes(f"a.mkv -f invert --codec mpeg4 --to {end} -o b.mkv")[0] for end in (1, 40, 400))
        self.assertEqual(len(self.probe("b.mkv", "packet=pts")), 10000)
        self.assertLess(long - short, 5)


if __name__ == "__main__":
    main()
