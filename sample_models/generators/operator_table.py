"""Usage: operator_table.py LOG...

Writes the table of docs/operators.md from what the OnnxNodeTests of runtime_test printed.
"""

import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/operators.md"
HEADING = "## ONNX's node tests\n"


def cause_of(verdict: str) -> str:
    """Without the file, the node and the numbers, so that like refusals are counted together."""
    if lacking := re.search(r"that the runtime lacks: (.*)", verdict):
        return f"lacks {lacking[1]}"
    return re.sub(r"^.*?\(\w+\): |^refused: (\S+\.onnx: )?", "", verdict).replace("|", "/")


def main(logs: list[str]) -> None:
    verdicts: dict[str, dict[str, str]] = defaultdict(dict)
    for log in logs:
        for line in Path(log).read_text(encoding="utf-8").splitlines():
            if line.startswith("node test\t"):
                _, operator, name, verdict = line.split("\t", 3)
                verdicts[operator][name] = verdict
    totals = Counter(verdict.split(":")[0] for cases in verdicts.values() for verdict in cases.values())
    count, passed, refused = sum(totals.values()), totals["passed"], totals["refused"]
    whole = [operator for operator, cases in sorted(verdicts.items()) if set(cases.values()) == {"passed"}]
    lines = [
        f"Of {count} cases, {passed} pass ({passed / count:.1%}), {refused} are refused, "
        f"and {count - passed - refused} go wrong.",
        "",
        "Every case passes for these operators:",
        "",
        ", ".join(whole) + ".",
        "",
        "| operator | passed | refused because |",
        "|---|---|---|",
    ]
    for operator, cases in sorted(verdicts.items()):
        if causes := Counter(cause_of(verdict) for verdict in cases.values() if verdict != "passed"):
            reasons = "; ".join(cause for cause, _ in causes.most_common(3))
            lines.append(f"| {operator} | {len(cases) - sum(causes.values())} of {len(cases)} | {reasons} |")
    introduction = PAGE.read_text(encoding="utf-8").split(HEADING)[0]
    PAGE.write_text(introduction + HEADING + "\n" + "\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
