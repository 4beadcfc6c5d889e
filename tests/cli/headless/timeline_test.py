"""Reads the exports that list events, and checks that they agree with each other and with the report."""

import csv
import json
import re
import sqlite3
import unittest
from collections import Counter, defaultdict
from contextlib import closing

from harness import AWKWARD_SHOWN, DETECTOR, DUMP, FREED, ROOT, WHOLE, Case, needs_browser, recording
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as perfetto
from trace_processor import query_traces


def read_perfetto(path):
    """Slices as (kind, name, start, duration), paired as Perfetto does: in a stable order by time."""
    trace = perfetto.Trace.FromString(path.read_bytes())
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size, "a field is not in Perfetto's schema"
    names, kinds, tracks, events = {}, {}, {0}, []
    for packet in trace.packet:
        names |= {entry.iid: entry.name for entry in packet.interned_data.event_names}
        kinds |= {entry.iid: entry.name for entry in packet.interned_data.event_categories}
        if packet.HasField("track_descriptor"):
            assert packet.track_descriptor.parent_uuid in tracks
            tracks.add(packet.track_descriptor.uuid)
        if packet.HasField("track_event"):
            assert packet.track_event.track_uuid in tracks
            events.append((packet.timestamp, packet.track_event))
    slices, stacks, flows = [], defaultdict(list), defaultdict(list)
    for time, event in sorted(events, key=lambda pair: pair[0]):
        stack = stacks[event.track_uuid]
        if event.type != event.TYPE_SLICE_END:
            stack.append((kinds[event.category_iids[0]], names[event.name_iid], time))
            for flow in [*event.flow_ids, *event.terminating_flow_ids]:
                flows[flow].append(stack[-1][0])
        if event.type != event.TYPE_SLICE_BEGIN:
            kind, name, start = stack.pop()
            slices.append((kind, name, start, time - start))
    assert not any(stacks.values())
    return slices, flows


def read_chrome(path):
    events = [event for event in json.loads(path.read_text())["traceEvents"] if event["ph"] != "M"]
    return [(e["cat"], e["name"], round(e["ts"] * 1000), round(e.get("dur", 0) * 1000)) for e in events]


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, strict=True))


def query(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


class Timelines(Case):
    def events(self, *arguments):
        """The events, which every format must give alike."""
        slices = Counter(read_perfetto(self.export("perfetto", *arguments))[0])
        self.assertEqual(Counter(read_chrome(self.export("chrome", *arguments))), slices)
        rows = query(
            self.export("sqlite", *arguments), "SELECT kind, name, start_ns, duration_ns FROM events"
        )
        self.assertEqual(Counter(rows), slices)
        rows = [
            (row["kind"], row["name"].removeprefix("'"), int(row["start_ns"]), int(row["duration_ns"]))
            for row in read_csv(self.export("csv", *arguments))
        ]
        self.assertEqual(Counter(rows), slices)
        return list(slices.elements())

    def test_all_formats_agree_with_the_report(self):
        names = [
            "runtime/resnet",
            "runtime/loop_decoder",
            "correct/jax_jit.py",
            "replay_race/shared_scratch.cu",
        ]
        for path in [DETECTOR, FREED, *map(recording, names)]:
            with self.subTest(path.name):
                kinds = Counter(event[0] for event in self.events(path))
                report = self.json("report", path)
                times = [node["time"] for graph in report["graphs"] for node in graph["node_list"]]
                self.assertEqual(kinds["node"], sum(time["count"] for time in times if time))
                self.assertEqual(kinds["launch"], report["gpu"]["sampling"]["timed_launches"])
                self.assertEqual(kinds["eager"], report["gpu"]["sampling"]["timed_eager_work"])
                self.assertEqual(kinds["finding"], len(report["findings"]))
                self.assertGreaterEqual(kinds["segment"], kinds["launch"])

    def test_flows_lead_from_a_launch_to_its_nodes(self):
        traced = self.json("report", WHOLE)["gpu"]["sampling"]["traced_launches"]
        flows = read_perfetto(self.export("perfetto", WHOLE))[1].values()
        self.assertEqual(sum(sorted(flow) == ["call", "launch", "node"] for flow in flows), traced)
        events = json.loads(self.export("chrome", WHOLE).read_text())["traceEvents"]
        starts = {event["bind_id"] for event in events if event.get("flow_out")}
        self.assertEqual({event["bind_id"] for event in events if event.get("flow_in")}, starts)

    def test_a_stretch_has_just_its_events(self):
        whole = self.events(DETECTOR)
        starts = sorted(event[2] for event in whole if event[0] == "launch")
        first, last = starts[3], starts[-10]
        part = self.events(DETECTOR, "--from", f"{first}ns", "--to", f"{last}ns")
        inside = [event for event in whole if event[2] <= last and event[2] + event[3] >= first]
        for kind in ("node", "launch", "eager", "call", "range"):
            self.assertCountEqual(*([e for e in events if e[0] == kind] for events in (part, inside)))

    def test_ranks_stay_apart(self):
        twin = self.file("twin.glens", WHOLE.read_bytes())
        self.assertEqual(len(self.events(WHOLE, twin)), 2 * len(self.events(WHOLE)))
        events = json.loads(self.export("chrome", WHOLE, twin).read_text())["traceEvents"]
        self.assertEqual(len({event["pid"] for event in events}), 2)

    def test_awkward_names_stay_text(self):
        path = self.awkward_trace()
        self.assertTrue(any(event[1].startswith(AWKWARD_SHOWN) for event in self.events(path)))
        node = read_csv(self.export("csv", path, "--table", "nodes"))[0]
        self.assertTrue(node["work"].startswith("'" + AWKWARD_SHOWN), node)
        finding = read_csv(self.export("csv", path, "--table", "findings"))[0]
        self.assertTrue(finding["place"].startswith("'" + AWKWARD_SHOWN), finding)
        self.assertIn(AWKWARD_SHOWN, query(self.export("sqlite", path), "SELECT file FROM evidence")[0][0])

    def test_a_dump_has_nodes_but_no_events(self):
        self.assertEqual(len(read_csv(self.export("csv", DUMP))), 15)
        self.assertEqual(query(self.export("sqlite", DUMP), "SELECT count(*) FROM edges"), [(12,)])
        self.refused("export", DUMP, "--format", "perfetto", "-o", "x", saying="only a trace has events")


@needs_browser
class InPerfetto(Case):
    def test_the_trace_processor_reads_every_event_and_flow(self):
        sources = [
            [DETECTOR],
            [FREED, WHOLE],
            [self.awkward_trace()],
            [recording("runtime/loop_decoder")],
            [recording("correct/jax_jit.py")],
        ]
        traces = [
            self.export(form, *paths).read_bytes() for paths in sources for form in ("perfetto", "chrome")
        ]
        queries = [
            "SELECT name, value FROM stats WHERE severity != 'info' AND value > 0",
            "SELECT category, name, ts, dur FROM slice",
            "SELECT a.category AS cause, b.category AS effect FROM flow"
            " JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in",
            "SELECT DISTINCT display_value FROM args WHERE key LIKE '%.place'",
        ]
        results = iter(query_traces(traces, queries, self.folder))
        for paths in sources:
            database = self.export("sqlite", *paths)
            events = Counter(query(database, "SELECT kind, name, start_ns, duration_ns FROM events"))
            places = set(query(database, "SELECT place FROM events WHERE place != ''"))
            sampling = self.json("report", *paths)["gpu"]["sampling"]
            expected_flows = Counter(
                {
                    ("call", "launch"): sampling["timed_launches"],
                    ("launch", "node"): sampling["traced_launches"],
                    ("call", "eager"): sampling["timed_eager_work"],
                }
            )
            for form in ("perfetto", "chrome"):
                errors, slices, flows, arguments = next(results)
                with self.subTest(f"{paths[0].name} as {form}"):
                    self.assertEqual(errors, [])
                    self.assertEqual(Counter(slices), events)
                    self.assertEqual(Counter(flows), expected_flows)
                    self.assertEqual(set(arguments), places)


class Tables(Case):
    manual = (ROOT / "docs/exports.md").read_text()

    def test_each_table_is_in_the_manual_and_in_csv(self):
        sources = [DETECTOR, FREED, recording("runtime/loop_decoder"), recording("runtime/resnet")]
        database = self.export("sqlite", *sources)
        self.assertEqual(query(database, "PRAGMA integrity_check"), [("ok",)])
        times = {"runs", "count", "median_ns", "p99_ns", "total_ns", "share", "traced"}
        for (table,) in query(database, "SELECT name FROM sqlite_master"):
            if table in ("spans", "tracks", "labels"):
                continue
            with self.subTest(table):
                columns = [row[1] for row in query(database, f"PRAGMA table_info({table})")]
                line = re.search(rf"^\| `{table}` \|.*", self.manual, re.MULTILINE)[0]
                self.assertLessEqual(set(columns) - times, set(re.findall(r"`(\w+)`", line)))
                rows = read_csv(self.export("csv", *sources, "--table", table))
                self.assertEqual([(len(rows),)], query(database, f"SELECT count(*) FROM {table}"))
                self.assertLessEqual(set(rows[0]), set(columns))
                self.assertNotIn(None, rows[0].values())

    def test_a_node_has_its_arguments_and_its_stack(self):
        database = self.export("sqlite", FREED)
        stale = "SELECT buffer FROM buffer_events WHERE role = 'stale-use'"
        ((node,),) = query(database, f"SELECT node FROM arguments WHERE buffer IN ({stale})")
        finding = self.json("report", FREED)["findings"][0]
        self.assertEqual([node], finding["nodes"])
        capture = next(item for item in finding["evidence"] if item["role"] == "capture")["stack"][0]
        innermost = query(database, f"SELECT file, line FROM stacks WHERE node = '{node}' AND depth = 0")
        self.assertEqual(innermost, [(capture["file"], capture["line"])])

    def test_a_stretch_has_only_the_edges_of_its_nodes(self):
        first = query(
            self.export("sqlite", DETECTOR), "SELECT min(start_ns) FROM events WHERE kind = 'launch'"
        )[0][0]
        database = self.export("sqlite", DETECTOR, "--from", f"{first}ns", "--to", f"{first + 1}ns")
        self.assertEqual(query(database, "SELECT DISTINCT graph FROM nodes"), [(1,)])
        self.assertEqual(query(database, "SELECT DISTINCT graph FROM edges"), [(1,)])

    def test_the_manuals_queries_find_something(self):
        database = self.export("sqlite", DETECTOR, FREED)
        examples = re.search(r"```sql\n(.*?)```", self.manual, re.DOTALL)[1].split(";")[:-1]
        self.assertGreater(len(examples), 2)
        for sql in examples:
            self.assertNotEqual(query(database, sql), [], sql)


if __name__ == "__main__":
    unittest.main()
