import unittest

from harness import DETECTOR, DUMP, FREED, MODEL, SPLIT, WHOLE, Case, recording

EAGER = recording("runtime/resnet_eager")
GRAPHED = recording("runtime/resnet")


class Check(Case):
    def test_the_status_follows_the_gravest_finding(self):
        self.text("check", WHOLE)
        self.text("check", FREED, "--fail-on", "error", status=1)
        warned = recording("frozen_argument/step_counter.cu")
        self.text("check", warned, status=1)
        self.text("check", warned, "--fail-on", "error")

    def test_the_report_can_go_to_a_file(self):
        self.assertEqual(self.text("check", FREED, "--report", "out.txt", status=1), "")
        self.assertIn("error[freed-address]", (self.folder / "out.txt").read_text())

    def test_bad_usage_is_refused_before_the_program_runs(self):
        program = ["--", "touch", "ran"]
        self.refused("check", saying="either a SOURCE")
        self.refused("check", "--suppressions", "none.supp", *program, saying="cannot read none.supp")
        self.refused("check", "--min-graph-coverage", "101", *program, saying="not a percentage")
        self.refused("check", "--report", "x", "-o", "./x", *program, saying="both name x")
        self.assertEqual(list(self.folder.iterdir()), [])


class Budgets(Case):
    def budget(self, *arguments, status):
        report = self.json("check", *arguments, status=status)
        self.assertEqual(report["passed"], status == 0)
        return report["budgets"][0]

    def test_segments_of_a_trace_or_a_model(self):
        for source in (DETECTOR, MODEL):
            count = len(self.json("report", source)["segments"])
            self.budget(source, "--max-segments", count, status=0)
            text = self.text("check", source, "--max-segments", count - 1, status=1)
            self.assertIn(f"over budget: {count} segments, and the budget is at most {count - 1}", text)

    def test_each_rank_has_the_whole_budget(self):
        alone = self.budget(SPLIT, "--max-segments", 20, status=0)["value"]
        self.assertEqual(self.budget(SPLIT, WHOLE, "--max-segments", int(alone), status=0)["value"], alone)
        self.budget(GRAPHED, EAGER, "--min-graph-coverage", 10, status=1)

    def test_graph_coverage(self):
        self.assertGreater(self.budget(GRAPHED, "--min-graph-coverage", "95%", status=0)["value"], 0.95)
        self.assertEqual(self.budget(EAGER, "--min-graph-coverage", 1, status=1)["value"], 0)
        self.refused("check", GRAPHED, "--min-graph-coverage", "0.9", saying="write 90% or 0.9%")
        self.refused("check", DUMP, "--min-graph-coverage", 90, saying="only from a trace")

    def test_recaptures(self):
        for source in (DETECTOR, recording("recapture_churn/ok_sizes_at_startup.cu")):
            self.budget(source, "--max-recaptures", 0, status=0)
        churn = recording("recapture_churn/ok_capture_then_update.cu")
        captures = self.json("report", churn)["coverage"]["captures"]
        self.assertAlmostEqual(
            self.budget(churn, "--max-recaptures", 3, status=1)["value"], captures, delta=2
        )
        self.refused("check", churn, "--max-recaptures", -1, saying="--max-recaptures")


class Suppressions(Case):
    def check(self, contents, status):
        return self.json("check", "--suppressions", self.file("a.supp", contents), FREED, status=status)

    def test_by_id_file_line_or_function(self):
        frame = self.json("report", FREED)["findings"][0]["evidence"][0]["stack"][0]
        places = ["", "input_rebound.py", f"input_rebound.py:{frame['line']}", "freed_address/*.py"]
        for place in [*places, frame["function"]]:
            with self.subTest(place):
                report = self.check(f"freed-address {place}\n", status=0)
                self.assertEqual(report["findings"], [])
                self.assertRegex(report["suppressed"][0]["suppressed_by"], "a.supp:1$")

    def test_what_does_not_match_is_reported(self):
        lines = ["illegal-call", "freed-address input_rebound.py:1", "* rebound.py"]
        self.assertEqual(len(self.check("\n".join(lines), status=1)["unused_suppressions"]), 3)

    def test_a_file_from_windows_reads_the_same(self):
        self.check("\ufeff# known\r\n\r\n  freed-address\tinput_rebound.py  # see the ticket\r\n", status=0)
        self.check("\ufeff* input_rebound.py\r\n", status=0)
        wide = self.file("wide.supp", "freed-address\n".encode("utf-16"))
        self.refused("check", FREED, "--suppressions", wide, saying="UTF-16")

    def test_a_misspelled_id_is_refused(self):
        path = self.file("a.supp", "\nfreed_address\n")
        self.refused("check", FREED, "--suppressions", path, saying="a.supp:2: there is no finding")


class Diff(Case):
    def test_a_source_equals_itself(self):
        for source in (DETECTOR, recording("correct/training_step.py"), DUMP, MODEL):
            diff = self.json("diff", source, source, "--fail-on-change")
            self.assertEqual([graph["nodes"] for graph in diff["graphs"] if graph["nodes"]], [])
        self.assertIn("Times are within noise", self.text("diff", WHOLE, WHOLE, "--max-slowdown", 0))

    def test_a_slowdown_fails_only_past_the_threshold(self):
        change = self.json("diff", GRAPHED, EAGER)["round"]
        self.assertEqual(change["verdict"], "slower")
        percent = round(change["change"] * 100)
        self.text("diff", GRAPHED, EAGER, "--max-slowdown", percent + 1)
        text = self.text("diff", GRAPHED, EAGER, "--max-slowdown", percent - 1, status=1)
        self.assertRegex(text, r"failed: a round is [\d.]+% slower")
        self.text("diff", EAGER, GRAPHED, "--max-slowdown", 0)

    def test_nodes_are_followed_when_a_graph_is_split_or_joined(self):
        self.assertRegex(self.text("diff", WHOLE, SPLIT), r"\d+ nodes moved to graph \d")
        self.text("diff", WHOLE, SPLIT, "--fail-on-change", status=1)
        self.text("diff", SPLIT, WHOLE, "--max-slowdown", 5)

    def test_two_graphs_of_one_trace(self):
        diff = self.json("diff", recording("update_failed/decode_loop.cu"), "--graphs", "1,2")
        self.assertIsNone(diff["segments"])
        change = diff["graphs"][0]["nodes"][0]["changes"][0]
        self.assertEqual(change["kind"], "argument")
        self.assertRegex(change["message"], r"argument 3: \d+, not \d+")

    def test_another_kernel_in_a_dump(self):
        edited = self.file("edited.dot", DUMP.read_text().replace("_Z4cond", "_Z4test"))
        nodes = self.json("diff", DUMP, edited)["graphs"][0]["nodes"]
        self.assertEqual([change["kind"] for node in nodes for change in node["changes"]], ["kernel"])

    def test_what_cannot_be_judged_does_not_pass(self):
        self.assertIn("cannot be compared", self.text("diff", DUMP, DUMP, "--max-slowdown", 5, status=1))
        cut = self.file("cut.glens", WHOLE.read_bytes()[:-10])
        self.assertIn("too little", self.text("diff", WHOLE, cut, "--max-slowdown", 5, status=1))

    def test_bad_usage(self):
        self.refused("diff", WHOLE, saying="two sources")
        self.refused("diff", WHOLE, WHOLE, WHOLE, saying="SOURCE")
        self.refused("diff", WHOLE, "--graphs", "1,9", saying="no graph 9")
        self.refused("diff", WHOLE, WHOLE, "--max-slowdown", "much", saying="not a percentage")


if __name__ == "__main__":
    unittest.main()
