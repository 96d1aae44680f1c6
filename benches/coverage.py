#!/usr/bin/env python3
"""Measures test generation.

    benches/coverage.py target/release/lustrate settle MODEL...
    benches/coverage.py target/release/lustrate mutants MODEL...
    benches/coverage.py target/release/lustrate race MODEL ANNOTATED

`settle` gives the share of MC/DC obligations that are covered or proved infeasible, and has
`coverage` confirm each covered one from the files. `mutants` holds each condition of the text at true
and at false, and counts the mutants that the `omcdc` suite kills; `check` is asked whether each
survivor is equivalent. `race` times `tests` on MODEL against `jkind` on ANNOTATED, in which the
obligations are written out as properties.
"""
import argparse
import json
import random
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from timing import timed

Json = dict[str, Any]
LEAST_SHARE = 0.95
LEAST_SPEEDUP = 20.0
COMMENT = re.compile(r"--[^\n]*|\(\*.*?\*\)|/\*.*?\*/", re.DOTALL)
DECLARATION = re.compile(r"\b(?:node|function)\s+(\w+)\s*\((.*?)\)\s*returns\s*\((.*?)\).*?\btel\b\s*[;.]?", re.DOTALL)


@dataclass
class Tool:
    program: Path
    timeout: float
    folder: Path

    def report(self, *words: object) -> Json:
        return json.loads(timed(self.program, *words, "--json").out or "{}")

    def generate(self, model: Path, criterion: str) -> Json:
        return self.report("tests", model, "--coverage", criterion, "--out", self.folder / "tests",
                           "--timeout", self.timeout)


def settle(tool: Tool, models: list[Path], verifies: bool) -> bool:
    total: Counter[str] = Counter()
    shares = []
    print("model\tobligations\tcovered\tinfeasible\topen\tunconfirmed\ttests\tsteps\tseconds")
    for model in models:
        began = time.monotonic()
        suite = tool.generate(model, "mcdc").get("coverage")
        seconds = time.monotonic() - began
        if not suite:
            print(f"{model}\tno result")
            total["failed"] += 1
            continue
        is_proved = verifies and suite["infeasible"] > 0
        proof = ["--infeasible", tool.folder / "tests/certificate", "--timeout", 10 * tool.timeout] if is_proved else []
        measured = tool.report("coverage", model, tool.folder / "tests", *proof)["coverage"]["obligations"]
        claimed = ["covered", "infeasible"] if verifies else ["covered"]
        counts = Counter(own["status"] for own in suite["obligations"])
        counts["unconfirmed"] = sum(own["status"] in claimed and own["status"] != again["status"]
                                    for own, again in zip(suite["obligations"], measured, strict=True))
        counts["obligations"] = len(measured)
        total.update(counts)
        shares += [1 - counts["open"] / len(measured)] if measured else []
        cells = [counts[key] for key in ["obligations", "covered", "infeasible", "open", "unconfirmed"]]
        steps = sum(test["steps"] for test in suite["tests"])
        print(model, *cells, len(suite["tests"]), steps, f"{seconds:.2f}", sep="\t", flush=True)
    share = 1 - total["open"] / max(1, total["obligations"])
    print(f"{dict(total)}: {share:.2%} settled; the mean over models is {statistics.fmean(shares or [1]):.2%}")
    return share >= LEAST_SHARE and total["unconfirmed"] + total["failed"] == 0


def stuck(text: str, obligation: Json, truth: str) -> str:
    """`text`, with the obligation's condition replaced. Parentheses that it cuts through stay."""
    starts = [0] + [found.end() for found in re.finditer("\n", text)]
    start = starts[obligation["line"] - 1] + obligation["column"] - 1
    end = starts[obligation["end_line"] - 1] + obligation["end_column"] - 1
    brackets = re.sub(r"[^()]", "", COMMENT.sub("", text[start:end]))
    while "()" in brackets:
        brackets = brackets.replace("()", "")
    return f"{text[:start]} {'(' * brackets.count('(')}{truth}{')' * brackets.count(')')} {text[end:]}"


def variables(declarations: str) -> list[tuple[str, str]]:
    groups = (group.split(":", 1) for group in declarations.split(";") if group.strip())
    return [(name.split()[-1], ty.strip()) for names, ty in groups for name in names.split(",")]


def side_by_side(original: str, mutant: str, main: str) -> str:
    """A program whose node `both` claims that the two give the same outputs."""
    original, mutant = COMMENT.sub(" ", original), COMMENT.sub(" ", mutant)
    nodes = {found[1]: found for found in DECLARATION.finditer(mutant)}
    copies = "\n".join(found[0] for found in nodes.values())
    copies = re.sub(rf"\b({'|'.join(nodes)})(?=\s*\()", r"mutant_\1", copies)
    inputs = ", ".join(name for name, _ in variables(nodes[main][2]))
    outputs = variables(nodes[main][3])
    declared = "".join(f"{side}_{name}: {ty}; " for side in ["sound", "faulty"] for name, ty in outputs)
    sound, faulty = (", ".join(f"{side}_{name}" for name, _ in outputs) for side in ["sound", "faulty"])
    same = " and ".join(f"sound_{name} = faulty_{name}" for name, _ in outputs)
    return (f"{original}\n{copies}\nnode both({nodes[main][2]}) returns (outputs_agree: bool);\nvar {declared}\n"
            f"let ({sound}) = {main}({inputs}); ({faulty}) = mutant_{main}({inputs});\n"
            f"outputs_agree = {same};\n--%PROPERTY outputs_agree;\ntel\n")


def fate(tool: Tool, text: str, mutant: str, made: Json) -> str:
    path = tool.folder / "mutant.lus"
    path.write_text(mutant)
    node, dialect = made["coverage"]["node"], ["--dialect", made["dialect"]]
    for test in made["coverage"]["tests"]:
        comparison = tool.report("simulate", "--compare", path, test["file"], "--main", node, *dialect).get("comparison")
        if comparison is None:
            return "refused"
        if comparison["differences"] > 0:
            return "killed"
    return equivalence(tool, text, mutant, made)


def equivalence(tool: Tool, text: str, mutant: str, made: Json) -> str:
    path = tool.folder / "both.lus"
    path.write_text(side_by_side(text, mutant, made["coverage"]["node"]))
    checked = tool.report("check", path, "--main", "both", "--property", "outputs_agree", "--traces", "none",
                          "--timeout", tool.timeout / 5, "--dialect", made["dialect"])["properties"]
    verdict = checked[0]["verdict"] if checked else "refused"
    return {"valid": "equivalent", "falsifiable": "survived"}.get(verdict, verdict)


def mutants(tool: Tool, models: list[Path], most: int) -> bool:
    total: Counter[str] = Counter()
    for model in models:
        text = model.read_text()
        made = tool.generate(model, "omcdc")
        # A contract is lost with the comments, and two copies of an undefined value may differ.
        if not made.get("coverage") or re.search(r"@contract|\bcon\b", text) \
                or equivalence(tool, text, text, made) in ["survived", "refused"]:
            print(f"{model}\tskipped: it has a contract, has no outputs, or differs from itself")
            continue
        conditions = {(own["line"], own["column"], own["end_line"], own["end_column"]): own
                      for own in made["coverage"]["obligations"]
                      if own["text"].startswith("condition") and own["file"] == str(model)}
        faults = [(own, truth) for own in conditions.values() for truth in ["true", "false"]]
        faults = random.Random(0).sample(faults, min(most, len(faults)))
        counts = Counter(fate(tool, text, stuck(text, own, truth), made) for own, truth in faults)
        total.update(counts, models=1)
        print(model, dict(counts), sep="\t", flush=True)
    share = total["killed"] / max(1, total["killed"] + total["survived"])
    print(f"{dict(total)}: {share:.2%} of the mutants that are not equivalent are killed")
    return share >= LEAST_SHARE


def race(tool: Tool, model: Path, annotated: Path) -> bool:
    times = []
    for _ in range(3):
        began = time.monotonic()
        suite = tool.generate(model, "mcdc")["coverage"]
        times.append(time.monotonic() - began)
    own = statistics.median(times)
    print(f"lustrate: {own:.3f} s; {suite['covered']} covered, {suite['infeasible']} infeasible, {suite['open']} open")
    peer = timed("jkind", "-solver", "z3", "-timeout", int(tool.timeout), annotated)
    invalid = len(re.findall(r"^INVALID PROPERTY:", peer.out, re.MULTILINE))
    ending = "some undecided" if "UNKNOWN PROPERTIES" in peer.out else "all decided"
    print(f"jkind: {peer.seconds:.1f} s; {invalid} counterexamples, {ending}\n{peer.seconds / own:.0f} times as fast")
    return suite["open"] == 0 and peer.seconds >= LEAST_SPEEDUP * own


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("measure", choices=["settle", "mutants", "race"])
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for each model")
    parser.add_argument("--verify", action="store_true", help="with settle, check the certificates too")
    parser.add_argument("--most", type=int, default=1000, help="the most mutants of one model")
    args = parser.parse_args()
    if args.measure == "race" and len(args.models) != 2:
        parser.error("race takes two files")
    with tempfile.TemporaryDirectory() as folder:
        tool = Tool(args.program.resolve(), args.timeout, Path(folder))
        if args.measure == "settle":
            return int(not settle(tool, args.models, args.verify))
        if args.measure == "mutants":
            return int(not mutants(tool, args.models, args.most))
        return int(not race(tool, *args.models))


if __name__ == "__main__":
    sys.exit(main())
