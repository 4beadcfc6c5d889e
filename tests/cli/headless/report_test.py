import fcntl
import os
import pty
import re
import shutil
import struct
import subprocess
import termios
import unittest

from harness import BIN, DETECTOR, DUMP, FREED, MODEL, SAMPLES, SPLIT, WHOLE, Case, recording


class Report(Case):
    def test_every_recording_has_consistent_times(self):
        paths = sorted((SAMPLES / "recordings").rglob("*.glens"))
        self.assertGreater(len(paths), 100)
        for path in paths:
            with self.subTest(path.name):
                report = self.json("report", path)
                for table in ("segments", "graphs", "operators", "boundaries"):
                    times = [row["time"] for row in report[table] if row["time"]]
                    self.assertLessEqual(sum(time["share"] for time in times), 1.000001)
                    for time in times:
                        self.assertTrue(0 <= time["median_ns"] <= time["p99_ns"], time)
                        self.assertLessEqual(time["count"], time["runs"])
                for row in report["boundaries"]:
                    if row["time"]:
                        parts = [row[f"{part}_ns"] for part in ("waiting", "copies", "eager", "relaunch")]
                        self.assertEqual(sum(parts), row["time"]["median_ns"])
                self.assertTrue(0 <= report["gpu"]["idle_ns"] <= report["gpu"]["elapsed_ns"])

    def test_the_summary_comes_before_the_tables(self):
        headings = re.findall(r"^\w+", self.text("report", DETECTOR), re.MULTILINE)
        self.assertEqual(headings[:4], ["No", "Time", "Segments", "Boundaries"])

    def test_boundaries_add_up_to_what_splitting_a_model_costs(self):
        whole, split = (self.json("report", path) for path in (WHOLE, SPLIT))
        lost = split["processes"][0]["round"]["median_ns"] - whole["processes"][0]["round"]["median_ns"]
        inner = [row["time"]["median_ns"] for row in split["boundaries"] if not row["next_round"]]
        self.assertEqual(len(inner), len(split["graphs"]) - 1)
        self.assertAlmostEqual(sum(inner), lost, delta=0.3 * lost)
        rows = [*split["boundaries"], *split["segments"]]
        times = [row["time"] for row in rows] + [report["processes"][0]["round"] for report in (whole, split)]
        self.assertEqual({time["traced"] for time in times}, {False})

    def test_a_host_operator_makes_the_gpu_wait(self):
        report = self.json("report", DETECTOR)
        name = next(row["name"] for row in report["segments"] if "NonMaxSuppression" in row["reason"])
        boundary = next(row for row in report["boundaries"] if row["eager"] == name)
        self.assertGreater(boundary["waiting_ns"], boundary["copies_ns"])
        self.assertGreater(boundary["copies_ns"], 0)

    def test_a_boundary_of_any_program_is_named_by_its_line(self):
        boundaries = self.json("report", recording("small_graphs/ok_piecewise.cu"))["boundaries"]
        self.assertEqual([row["next_round"] for row in boundaries], [False] * 7 + [True])
        self.assertRegex(boundaries[0]["place"], r"ok_piecewise.cu:\d+")
        self.assertGreater(boundaries[0]["eager_ns"], 0)

    def test_a_round_follows_autograd_onto_its_thread(self):
        report = self.json("report", recording("correct/graphed_callables.py"))
        self.assertEqual(len(report["processes"][0]["round_segments"]), 4)

    def test_a_graph_is_compared_with_its_warm_up(self):
        graph = self.json("report", recording("correct/training_step.py"))["graphs"][0]
        self.assertGreater(graph["eager_time"]["median_ns"], graph["time"]["median_ns"])
        self.assertGreater(graph["host_costs"]["capture"]["median_ns"], 0)
        self.assertLessEqual(graph["critical_path"]["length_ns"], graph["traced_time"]["p99_ns"])

    def test_a_loop_has_a_time_for_each_pass(self):
        report = self.json("report", recording("runtime/loop_decoder"))
        body = next(row for row in report["bodies"] if row["body"].startswith("WHILE"))
        self.assertGreater(body["passes_per_launch"], 1)
        passes = body["passes_per_launch"] * body["time"]["median_ns"]
        launch = report["graphs"][0]["traced_time"]["median_ns"]
        self.assertTrue(launch / 2 < passes < launch, (passes, launch))

    def test_a_buffer_has_its_history(self):
        buffer = self.json("report", recording("freed_address/address_reused.cu"))["buffers"][0]
        roles = [event["role"] for event in buffer["history"]]
        self.assertEqual(roles[:2], ["allocation", "capture"])
        self.assertEqual(roles[-3:], ["free", "reuse", "stale-use"])

    def test_a_terminal_gets_colour_and_lines_that_fit(self):
        def on_terminal(source=DETECTOR, **variables):
            ours, theirs = pty.openpty()
            fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
            environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
            command = [BIN / "graphlens", "report", source]
            with subprocess.Popen(command, stdout=theirs, env=environment | variables):
                os.close(theirs)
                return subprocess.run(["cat"], stdin=ours, capture_output=True).stdout.decode()

        self.assertIn("\x1b[", on_terminal())
        plain = on_terminal(NO_COLOR="1")
        self.assertNotIn("\x1b", plain + self.text("report", DETECTOR))
        for name in (
            "runtime/resnet",
            "runtime/loop_decoder",
            "correct/training_step.py",
            "freed_address/input_rebound.py",
        ):
            plain += on_terminal(recording(name), NO_COLOR="1")
        self.assertEqual([line for line in plain.splitlines() if len(line) > 80], [])


class Stretches(Case):
    def launches(self, *arguments):
        return self.json("report", WHOLE, *arguments)["gpu"]["sampling"]["launches"]

    def test_two_halves_make_the_whole(self):
        gap = self.json("report", WHOLE)["gpu"]["longest_gaps"][1]
        middle = gap["start_ns"] + gap["duration_ns"] // 2
        early, late = self.launches("--to", f"{middle}ns"), self.launches("--from", f"{middle / 1e6}ms")
        self.assertEqual(early + late, self.launches())
        self.assertGreater(early, 0)
        self.assertEqual(self.launches("--from", middle / 1e9), late)

    def test_a_finding_is_found_by_its_time_of_day(self):
        time = self.json("report", FREED)["findings"][0]["time"]
        self.assertEqual(len(self.json("report", FREED, "--from", time)["findings"]), 1)
        self.assertIn("not shown: 1 finding outside", self.text("report", FREED, "--to", "1ms"))

    def test_bad_stretches_are_refused(self):
        self.refused("report", WHOLE, "--from", "soon", saying="--from: 'soon' is not a time")
        self.refused("report", WHOLE, "--to", "1,5s", saying="is not a time")
        self.refused("report", WHOLE, "--from", "2ms", "--to", "1ms", saying="earlier than")
        self.refused("report", WHOLE, "--from", "1h", saying="outside the trace")
        self.refused("report", DUMP, "--from", "1s", saying="need a trace")


class Ranks(Case):
    def test_identical_findings_are_one(self):
        paths = [shutil.copy(FREED, self.folder / f"rank{rank}.glens") for rank in range(3)]
        findings = self.json("check", *paths, status=1)["findings"]
        self.assertEqual([finding["processes"] for finding in findings], [[1, 2, 3]])
        self.assertNotIn("more case", findings[0]["message"])
        text = self.text("check", paths[0], WHOLE, paths[2], status=1)
        self.assertIn("in: 2 of 3 processes: rank0.glens, rank2.glens", text)

    def test_the_slowest_leads(self):
        processes = self.json("report", WHOLE, SPLIT)["processes"]
        self.assertEqual([row["name"] for row in processes], [SPLIT.name, WHOLE.name])
        self.assertEqual(processes[0]["round"], self.json("report", SPLIT)["processes"][0]["round"])
        self.assertIn(f"Time in {SPLIT.name}", self.text("report", WHOLE, SPLIT))
        other = self.text("report", WHOLE, SPLIT, "--process", 1)
        self.assertIn(f"Time in {WHOLE.name}", other)
        self.assertNotIn("segment 2", other)
        self.refused("report", WHOLE, SPLIT, "--process", 3, saying="no process 3")

    def test_traces_share_one_clock(self):
        alone = self.json("report", FREED)["findings"][0]["time"]
        for paths in ([FREED, WHOLE], [WHOLE, FREED]):
            self.assertEqual(self.json("report", *paths)["findings"][0]["time"], alone)

    def test_one_cut_trace_fails_them_all(self):
        cut = self.file("cut.glens", WHOLE.read_bytes()[:-10])
        self.assertIn("not covered: cut.glens: the trace is cut", self.text("check", cut, WHOLE, status=1))

    def test_only_traces_go_together(self):
        self.refused("report", WHOLE, MODEL, saying="model.onnx is not a trace")


class Usage(Case):
    def test_bad_sources_are_named(self):
        self.refused("report", "missing.glens", saying="cannot read missing.glens: No such file")
        self.refused("report", self.folder, saying="is a folder")
        self.refused("report", self.file("empty.glens", ""), saying="not a graphlens trace")
        self.refused("report", saying="SOURCE is required")
        self.refused("report", WHOLE, "--format", "xml", saying="xml not in")

    def test_explain_has_a_page_for_each_finding(self):
        ids = [line.split()[0] for line in self.text("explain").splitlines()]
        self.assertIn("freed-address", ids)
        for name in ids:
            self.assertIn(name, self.text("explain", name))
        self.refused("explain", "freed_address", saying="no finding 'freed_address'")


if __name__ == "__main__":
    unittest.main()
