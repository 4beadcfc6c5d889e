"""The commands that the README and the docs show have to work, and their links to lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import unittest

from harness import BIN, DETECTOR, MODEL, ROOT, Case

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def commands_in(page):
    text = page.read_text().replace("\\\n", " ")
    lines = re.findall(r"^    (?:\$ |srun |build/bin/)?graphlens (.*)$", text, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines if not re.search(r"\b(SOURCE|MODEL)\b", line)]


class Manual(Case):
    def stand_in(self, word):
        """Puts a sample where the page names a file of the reader's own."""
        name = word.split("=")[-1].replace("*", "0")
        sample = {"glens": DETECTOR, "onnx": MODEL, "npy": MODEL.with_name("input_0.npy")}.get(
            name.split(".")[-1]
        )
        if sample and not (self.folder / name).exists():
            shutil.copy(sample, self.folder / name)
        return word.replace("*", "0")

    def test_commands_work(self):
        shutil.copytree(ROOT / "sample_models", self.folder / "sample_models")
        commands = [(page, words) for page in PAGES for words in commands_in(page)]
        self.assertGreater(len(commands), 20)
        for page, words in commands:
            with self.subTest(page=page.name, command=words):
                own = [
                    self.stand_in(word) for word in (words[: words.index("--")] if "--" in words else words)
                ]
                rest = (
                    ["--", "true"] if "--" in words else ["--screenshot", "window.png"] * (own[0] == "view")
                )
                result = subprocess.run(
                    [BIN / "graphlens", *own, *rest],
                    cwd=self.folder,
                    env={**os.environ, "RANK": "0"},
                    capture_output=True,
                    timeout=120,
                )
                self.assertIn(result.returncode, {0, 1, 3}, result.stderr)
                if result.returncode == 3 and own[0] != "doctor":
                    self.assertRegex(result.stderr.decode(), "GPU|is missing")

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(page=page.name, link=path, heading=heading):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if heading:
                        titles = re.findall(r"^#+ (.*)$", target.read_text(), re.MULTILINE)
                        self.assertIn(
                            heading,
                            [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles],
                        )


if __name__ == "__main__":
    unittest.main()
