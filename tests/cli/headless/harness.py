"""Runs the built graphlens on the checked-in recordings, in a folder of its own."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BIN = Path(os.environ.get("GRAPHLENS_BUILD_DIR", ROOT / "build")).resolve() / "bin"
SAMPLES = ROOT / "sample_models"


def recording(name):
    return SAMPLES / "recordings" / f"{name}.glens"


DETECTOR = recording("detector")
FREED = recording("freed_address/input_rebound.py")
SPLIT = recording("runtime/twin_split")
WHOLE = recording("runtime/twin_whole")
DUMP = SAMPLES / "dot/node_kinds_verbose.dot"
MODEL = SAMPLES / "onnx/detector/model.onnx"

# Text that means something in a spreadsheet, HTML, XML, JSON, SQL or DOT, and how it must come out.
AWKWARD = b"=\"<b>&',\n\xff\\"
AWKWARD_SHOWN = "=\"<b>&',\\n\\xff\\"


needs_browser = unittest.skipUnless(
    shutil.which("chromium-headless-shell") or "CI" in os.environ, "no Chromium"
)


def browser(folder):
    """The command for a Chromium that reaches only this machine."""
    offline = [
        "--no-proxy-server",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    return [
        "chromium-headless-shell",
        "--no-sandbox",
        "--disable-gpu",
        *offline,
        f"--user-data-dir={folder}/profile",
    ]


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_graphlens(self, *arguments, status=0, **options):
        options.setdefault("cwd", self.folder)
        command = [BIN / "graphlens", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, timeout=120, **options)
        self.assertEqual(result.returncode, status, (result.stdout[-2000:], result.stderr))
        return result

    def text(self, *arguments, status=0):
        result = self.run_graphlens(*arguments, status=status)
        self.assertEqual(result.stderr, b"")
        return result.stdout.decode()

    def json(self, *arguments, status=0):
        return json.loads(self.text(*arguments, "--format", "json", status=status))

    def refused(self, *arguments, saying, status=2):
        result = self.run_graphlens(*arguments, status=status)
        self.assertEqual(result.stdout, b"")
        self.assertRegex(result.stderr.decode(), rf"\Agraphlens: .*{saying}.*\n\Z")

    def export(self, form, *arguments):
        path = self.folder / f"export.{form}"
        self.assertEqual(self.text("export", *arguments, "--format", form, "-o", path), "")
        return path

    def file(self, name, contents):
        path = self.folder / name
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    def renamed(self, source, *pairs):
        path = self.folder / "renamed.glens"
        subprocess.run([BIN / "test_programs/rename_in_trace", source, path, *pairs], check=True)
        return path

    def awkward_trace(self):
        """A real recording with a finding, whose kernels and source file have awkward names."""
        source = recording("freed_address/free_before_launch.cu")
        kernel = self.json("report", source)["graphs"][0]["node_list"][0]["work"]
        return self.renamed(source, f"_Z{len(kernel)}{kernel}PfPKf", AWKWARD, "free_before_launch", AWKWARD)
