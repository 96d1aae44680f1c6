#!/usr/bin/env python3
"""Give generated programs to Kind 2, JKind or NuSMV, and compare their verdicts with lustrate's.

    LUSTRATE_KEEP=1 LUSTRATE_PROGRAMS=0..500 cargo test --test programs kind2
    tests/differential/peers.py kind2 target/tmp/programs/kind2-*.lus

    LUSTRATE_KEEP=1 LUSTRATE_SMV_MODELS=0..500 cargo test --test smv
    tests/differential/peers.py nusmv target/tmp/generated-smv-0/model-*.smv

The test writes into each program the verdicts on which lustrate and the interpreter of the syntax
agree. The peer and Z3 must be on the path. Exits 1 on any disagreement or refusal.
"""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree import ElementTree

SECONDS = 20
# The programs are finite and small, so bounded search and induction are enough. Kind 2's slicing
# would drop the assertions of calls whose outputs no property reads.
COMMANDS = {
    "kind2": "kind2 -json --enable BMC --enable IND --check_subproperties true --slice_nodes off".split(),
    "jkind": "jkind -xml_to_stdout -solver z3 -no_inv_gen -pdr_max 0".split(),
    "nusmv": "NuSMV -dcx -source".split(),
}
Verdicts = dict[str, set[str]]


def output(command: list[str]) -> str:
    """What `command` prints. Its solvers are ended with it."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          stdin=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            return process.communicate(timeout=2 * SECONDS)[0]
        except subprocess.TimeoutExpired:
            return ""
        finally:
            try:
                os.killpg(process.pid, signal.SIGKILL)
            except ProcessLookupError:
                pass


def kind2_verdicts(path: Path, seconds: int) -> Verdicts:
    text = output([*COMMANDS["kind2"], "--timeout", str(seconds), str(path)])
    # Its processes share one output, so the commas between entries are not to be relied on.
    report = [json.loads(entry, strict=False) for entry in re.findall(r"^\{$.*?^\}", text, re.MULTILINE | re.DOTALL)]
    found: Verdicts = defaultdict(set)
    for entry in report:
        if entry["objectType"] == "analysisStart":
            found.clear()  # An earlier analysis is of the contract alone.
        if entry["objectType"] == "log" and entry["level"] in ("error", "fatal") and "timeout" not in entry["value"]:
            raise ValueError(entry["value"])
        if entry["objectType"] == "property":
            # A name comes with the calls, imports and modes that lead to it.
            found[re.sub(r"\[.*?\]", "", entry["name"]).split(".")[-1]].add(entry["answer"]["value"])
    return found


def jkind_verdicts(path: Path, seconds: int) -> Verdicts:
    text = output([*COMMANDS["jkind"], "-timeout", str(seconds), str(path)])
    if "<Results" not in text:
        raise ValueError(text)
    properties = ElementTree.fromstring(text[text.index("<Results"):]).iter("Property")
    return {entry.attrib["name"]: {entry.findtext("Answer", "")} for entry in properties}


def nusmv_verdicts(path: Path, _seconds: int) -> Verdicts:
    with tempfile.NamedTemporaryFile("w") as script:
        script.write("set on_failure_script_quits\ngo\ncheck_property\nshow_property\nquit\n")
        script.flush()
        text = output([*COMMANDS["nusmv"], script.name, str(path)])
    if "PROPERTY LIST" not in text:
        raise ValueError(re.sub(r"(?m)^\*\*\*.*", "", text))
    words = {"True": "valid", "False": "falsifiable", "Infinite": "infinity", "Undefined": "undefined"}
    entries = re.findall(r"^  \[\w+ +(\w+) +\S+ +(\w+)\]", text, re.MULTILINE)
    return {name: {words.get(answer, answer)} for answer, name in entries}


READERS = {"kind2": kind2_verdicts, "jkind": jkind_verdicts, "nusmv": nusmv_verdicts}


def outcome(expected: str, found: set[str]) -> str:
    """A property of a called node is false if it is so at any call."""
    if "falsifiable" in found:
        found = {"falsifiable"}
    if not found or "unknown" in found:
        return "undecided" if found else "unreported"
    return "same" if found == {expected} else "different"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peer", choices=COMMANDS)
    parser.add_argument("programs", nargs="+", type=Path)
    parser.add_argument("--timeout", type=int, default=5, choices=range(1, SECONDS + 1), metavar="SECONDS")
    args = parser.parse_args()
    tally: Counter[str] = Counter()
    for path in args.programs:
        try:
            found = READERS[args.peer](path, args.timeout)
        except (ValueError, ElementTree.ParseError) as error:
            print(f"{path}: refused: {' '.join(str(error).split())[:200]}", flush=True)
            tally["refused programs"] += 1
            continue
        tally["programs"] += 1
        for name, expected in re.findall(r"^-- expected: (\S+) (\S+)", path.read_text(), re.MULTILINE):
            result = outcome(expected, found.get(name, set()))
            tally[result] += 1
            if result == "different":
                print(f"{path}: {name} is {expected}, but {args.peer} says {found[name]}", flush=True)
    print(dict(tally))
    return int(tally["different"] + tally["refused programs"] > 0)


if __name__ == "__main__":
    sys.exit(main())
