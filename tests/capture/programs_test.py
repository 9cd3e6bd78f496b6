"""What real programs do with OpenCL, and what may happen to them while they are captured."""

import json
import os
import signal
import subprocess
from pathlib import Path
from unittest.mock import patch

from harness import KERNELS, KLENS, TEST_LAYER, CaptureTest, main, not_on_rusticl, program


class Programs(CaptureTest):
    @not_on_rusticl("an image over a buffer has only its first pixel")
    def test_every_kind_of_memory_replays(self) -> None:
        self.assertEqual(self.assert_replays(program("memory")), "add overlap add add reverse shift gather".split())

    def test_threads_contexts_and_children_are_all_recorded(self) -> None:
        self.assertEqual(len(self.assert_replays(program("concurrent"))), 50)
        self.klens("replay", "run.klcap", "--trace", "trace.json")
        kernels = [event for event in json.loads(Path("trace.json").read_text())["traceEvents"] if event.get("cat") == "kernel"]
        self.assertEqual((len(kernels), len({event["pid"] for event in kernels}), len({event["tid"] for event in kernels})),
                         (50, 3, 5))

    def test_launches_behind_a_user_event_are_recorded(self) -> None:
        self.assertEqual(len(self.assert_replays(program("gated"))), 3)

    @not_on_rusticl("the program cannot link")
    def test_a_linked_program_keeps_its_headers(self) -> None:
        self.assertEqual(self.assert_replays(program("linked")), ["scale"])
        self.klens("replay", "run.klcap", "--extract", "out")
        self.assertIn("#define FACTOR 3", Path("out/scale-2.cl").read_text())
        edit = self.edit("= scaled(", "= 1 + scaled(", Path("out/scale.cl").read_text())
        self.assertIn("n[0]: 5 instead of 4", self.replay("--replace", f"scale={edit}", status=1)[0]["message"])
        self.assertNotEqual(self.capture(program("linked"), "--replace", f"scale={edit}").stdout,
                            self.run_command(program("linked")).stdout)

    def test_a_cached_binary_gives_its_source(self) -> None:
        def sources_after(cache: str, *flags: str) -> subprocess.CompletedProcess[str]:
            self.klens("capture", "-o", "run.klcap", *flags, "--", "env", f"XDG_CACHE_HOME={os.environ['XDG_CACHE_HOME']}",
                       *program("cached"), environment={"XDG_CACHE_HOME": str(self.folder / cache)})
            self.assertTrue(self.replay()[0]["matches"])
            return subprocess.run([KLENS, "replay", "run.klcap", "--extract", "out"], capture_output=True, text=True)

        self.run_command(program("cached"))
        self.assertIn("holds no source", sources_after("first").stderr)
        self.assertEqual(sources_after("first", "--refuse-binaries").stdout, "out/twice.cl\n")
        written = Path("own.bin").stat().st_mtime_ns
        self.assertEqual(sources_after("first").stdout, "out/twice.cl\n")
        self.assertEqual(Path("own.bin").stat().st_mtime_ns, written)

    @not_on_rusticl("there is no shared virtual memory")
    def test_what_cannot_be_recorded_is_marked(self) -> None:
        run = self.capture(program("unusual"))
        self.assertEqual(run.stdout, self.run_command(program("unusual")).stdout)
        self.assertIn("refused 1 launch of add with CL_INVALID_WORK_GROUP_SIZE", run.stderr)
        self.assertEqual([(launch["matches"], launch.get("message")) for launch in self.replay()],
                         [(None, "argument 2 is shared virtual memory"), (True, None)])

    def test_a_kernel_that_is_not_repeatable_is_said_to_be(self) -> None:
        # On one thread, each work-group gets the last one's local memory. The replay lacks what the skipped launch left there.
        with patch.dict(os.environ, POCL_MAX_PTHREAD_COUNT="1", LP_NUM_THREADS="1"):
            self.capture(program("unrepeatable"), "--skip", 1)
            launches = self.replay("--device", "cpu", status=1)
        self.assertEqual([(launch["matches"], launch.get("repeatable")) for launch in launches], 2 * [(False, False)])

    def test_a_part_is_chosen(self) -> None:
        self.capture(program("memory"), "--kernel", "a*d", "--kernel", "reverse", "--skip", 2, "--launches", 2)
        self.assertEqual([(launch["kernel"], launch["global"], launch["matches"]) for launch in self.replay()],
                         [("add", [16], True), ("reverse", [64], True)])
        self.assertIn("The kernels were add", self.capture(program("loop", 1), "--kernel", "ad").stderr)

    def test_a_profile_has_every_launch_and_no_memory(self) -> None:
        run = self.capture(program("loop", 3000, 64, 3), "--times-only", status=3)
        self.assertRegex(run.stderr, r"\nadd +3000 ")
        self.assertLess(Path("run.klcap").stat().st_size, 3000 * 50)
        launches = self.replay(status=1)
        self.assertEqual(len(launches), 3000)
        self.assertTrue(all(launch["recorded_ms"] > 0 and launch["matches"] is None for launch in launches))
        self.assertRegex(self.klens("capture", "--times-only", "--skip", 4, "--", *program("concurrent")).stderr, r"\nadd +46 ")

    def test_a_program_that_ends_abruptly_keeps_what_it_has_waited_for(self) -> None:
        late = {"OPENCL_LAYERS": str(TEST_LAYER), "KLENS_LAYER": "late_status"}
        self.assertRegex(self.klens("capture", "--times-only", "--", *program("abrupt"), environment=late).stderr, r"\nadd +9 ")
        self.klens("capture", "-o", "run.klcap", "--", *program("abrupt"), environment=late)
        # The last launch's memory is read after its event, and so may be missing.
        self.assertIn([launch["matches"] for launch in self.replay()], (9 * [True], 8 * [True] + [None]))

    def test_equal_contents_are_stored_once_and_the_cap_holds(self) -> None:
        self.capture(program("noise", 20, "same"))
        self.assertLess(Path("run.klcap").stat().st_size, 1.1 * 2**20)
        run = self.capture(program("noise", 20, "fresh"), "--max-size", "3.5M")
        self.assertEqual(run.stdout, self.run_command(program("noise", 20, "fresh")).stdout)
        self.assertIn("raise --max-size", run.stderr)
        self.assertEqual([launch["matches"] for launch in self.replay()], 3 * [True])

    def test_a_full_disk_ends_only_the_recording(self) -> None:
        run = self.run_command(["bash", "-c", 'ulimit -S -f 2600; exec "$@"', "bash", KLENS, "capture", "-o", "run.klcap", "--",
                                "bash", "-c", 'ulimit -S -f unlimited; exec "$@"', "bash", *program("noise", 5, "fresh")])
        self.assertIn("cannot write run.klcap: File too large", run.stderr)
        self.assertEqual([launch["matches"] for launch in self.replay()], 2 * [True])

    def test_the_launch_that_crashes_is_on_record_and_can_be_mended(self) -> None:
        self.assertIn("stray had not ended", self.capture(program("crash"), status=-signal.SIGSEGV).stderr)
        self.assertEqual([launch["matches"] for launch in self.replay()], [True, None])
        mended = self.replay("--device", "cpu", "--replace", "stray=" + self.edit("out[distance]", "out[0]"))[1]
        self.assertGreater(mended["ms"], 0)
        self.assertIn("'stray' of launch 2", self.klens("replay", "run.klcap", "--device", "cpu", "--replace",
                                                         "stray=" + self.edit("] = 1;", "] = 2;"), status=1).stderr)

    def test_signals_reach_the_program_and_a_killed_capture_opens(self) -> None:
        for number in signal.SIGTERM, signal.SIGKILL:
            with subprocess.Popen([KLENS, "capture", "-o", "run.klcap", "--", *program("linger")],
                                  stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
                assert run.stdout
                child = int(run.stdout.readline())
                run.send_signal(number)
                self.assertEqual(run.wait(60), -number)
            if number == signal.SIGKILL:
                os.kill(child, number)
            report = json.loads(self.klens("replay", "run.klcap", "--json").stdout)
            self.assertEqual(report["complete"], number == signal.SIGTERM)
            self.assertEqual([launch["matches"] for launch in report["launches"][:2]], [True, True])

    def test_an_edit_that_cannot_be_used_stops_the_program(self) -> None:
        line = KERNELS.splitlines().index("    sum[get_global_id(0)] = a[get_global_id(0)] + amount;") + 1
        for old, new, cause in [("+ amount;", "+ amuont;", f"edit.cl:{line}:"), ("void add(", "void plus(", "no kernel of that name"),
                                ("int amount)", "int amount, int more)", "another number of arguments")]:
            run = self.klens("capture", "--replace", "add=" + self.edit(old, new), "--", *program("loop", 1), status=1)
            self.assertEqual(run.stdout, "")
            self.assertIn(cause, run.stderr)
        self.assertIn("nothing was replaced", self.klens("capture", "--replace", "plus=edit.cl", "--", *program("loop", 1)).stderr)


if __name__ == "__main__":
    main()
