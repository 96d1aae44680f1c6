#!/usr/bin/env python3
"""Times `check --cache` on each Lustre model of a folder, before and after an unrelated edit.

    benches/cache.py target/release/lustrate FOLDER [SECONDS]

The edit gives the main node a new variable with a memory, whose equation comes before all others.
So every line moves, and the call tree is lowered anew. Models that stay undecided do not count.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

from timing import timed


def check(program: Path, model: Path, seconds: str) -> tuple[float, list[dict]]:
    flags = ["--json", "--traces=none", f"--timeout={seconds}", "--cache", str(model.with_name("cache"))]
    run = timed(program, "check", model, *flags)
    return run.seconds, json.loads(run.out)["properties"]


def edited(text: str, node: str) -> str:
    # Comments are blanked, so that no keyword is found in one.
    code = re.sub(r"--[^\n]*|\(\*.*?\*\)|/\*.*?\*/", lambda found: " " * len(found[0]), text, flags=re.S)
    start = re.search(rf"\bnode\s+{re.escape(node)}\b", code).end()
    body = re.compile(r"\blet\b").search(code, start)
    keyword = "" if re.search(r"\bvar\b", code[start : body.start()]) else "var"
    added = f"{keyword} unrelated: int;\nlet\nunrelated = 0 -> pre (unrelated + 1);\n"
    return text[: body.start()] + added + text[body.end() :]


def main(program: Path, folder: Path, seconds: str) -> None:
    rows = []
    for path in sorted(folder.rglob("*.lus")):
        with tempfile.TemporaryDirectory() as scratch:
            model, text = Path(scratch) / path.name, path.read_text("latin-1")
            model.write_text(text, "latin-1")
            first, before = check(program, model, seconds)
            if not before or any(own["verdict"] == "unknown" for own in before):
                continue
            model.write_text(edited(text, before[0]["node"]), "latin-1")
            second, after = check(program, model, seconds)
        assert [own["verdict"] for own in before] == [own["verdict"] for own in after], path
        reused = sum(own["engine"] == "cache" for own in after)
        print(f"{first:7.3f} s {second:7.3f} s {reused:4} of {len(after):<4} {path.name}", flush=True)
        rows.append((first, second))
    first, second = map(sum, zip(*rows))
    print(f"{len(rows)} models: {first:.2f} s, then {second:.2f} s, which is {second / first:.0%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3] if sys.argv[3:] else "10")
