#!/usr/bin/env python3
"""Holds what lustrate writes to the schemas in this folder. Needs the Python package `jsonschema`.

    schemas/check.py LUSTRATE [--all]

The schemas let a later release add members. Here a member that they do not name is a fault, so that
they stay complete. The examples and the stored certificates are used; `--all` adds every case of
the tests, which takes minutes.
"""
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

ROOT = Path(__file__).resolve().parent.parent
KEEP = "--certificate=proof"
CHECK = f"--jobs=1 --save-traces=traces {KEEP}"
# Each is run in an empty folder, with `--json`. `@` is the root of the project.
QUICK = [
    *(f"check @/examples/{model} {CHECK}" for model in ["arbiter.lus", "countdown.lus", "pump.lus", "pump.smv"]),
    f"check @/tests/fuzz/files/counter.lus {CHECK} --invariants",
    "check missing.lus",
    "simulate @/tests/fuzz/files/points.lus @/tests/fuzz/seeds/rows.trace --compare",
    f"realize @/examples/limiter.lus {KEEP}",
    "cores @/examples/overspeed.lus --all",
    "cuts @/examples/overspeed.lus",
    "assume @/examples/crossing.lus",
    "tests @/examples/heater.lus --out=suite",
    "coverage @/tests/fuzz/files/points.lus @/tests/fuzz/seeds/rows.trace",
    "verify @/tests/certificates/v1/safety @/tests/certificates/v1/safety/model.lus",
    f"horn @/examples/fibonacci.smt2 {KEEP}",
    f"hors @/examples/retry.hrs --environment {KEEP}",
    f"hors @/examples/sum.hes --environment {KEEP}",
    "monitor --ltl=F(on) @/tests/fuzz/files/tank.csv",
    "monitor --ltl=G(on) --ltl=G(flow>0) --violations @/tests/fuzz/files/tank.csv",
]
# For `--all`: files of cases, what starts a case, and the command.
CASES = [
    ("lustre/*.lus", "-- case:", f"check {CHECK} --invariants"),
    ("explain/insight.lus", "-- case:", "assume"),
    ("explain/realize.lus", "-- case:", f"realize {KEEP}"),
    ("explain/removal.lus", "-- case:", "cuts"),
    ("smv/*.smv", "-- case:", f"check {CHECK}"),
    ("formats/cases.*", "; case:", f"check {CHECK}"),
    ("horn/*.smt2", "; case:", f"horn {KEEP}"),
    ("hors/*.h*s", "/* case:", f"hors --environment {KEEP}"),
]


def closed(schema: dict[str, Any]) -> dict[str, Any]:
    is_record = schema.get("type") in ("object", ["object", "null"]) and "properties" in schema
    return {**schema, "additionalProperties": False} if is_record else schema


@cache
def validator(name: str, command: str | None) -> Draft202012Validator:
    schema = json.loads((ROOT / f"schemas/{name}.schema.json").read_text(), object_hook=closed)
    return Draft202012Validator({**schema, "anyOf": [{"$ref": f"#/$defs/{command}"}]} if command else schema)


def faults_in(text: str, name: str, command: str | None = None) -> Iterator[str]:
    if error := best_match(validator(name, command).iter_errors(json.loads(text))):
        yield f"{name} at {error.json_path}: {error.message[-300:]}"


def faults_of(lustrate: Path, command: str, files: dict[str, str]) -> Iterator[str]:
    words = [word.replace("@", str(ROOT)) for word in command.split()]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in files.items():
            (folder / file).write_text(text)
        run = subprocess.run([lustrate, *words, "--json"], cwd=folder, capture_output=True, text=True)
        if not run.stdout:
            yield f"no report: {run.stderr}"
        for line in run.stdout.splitlines():
            yield from faults_in(line, "report", words[0])
        for path in folder.glob("traces/*.json"):
            yield from faults_in(path.read_text(), "trace")
        for path in folder.rglob("certificate.json"):
            yield from faults_in(path.read_text(), "certificate")


def main(lustrate: str, *flags: str) -> int:
    faults = []
    binary = Path(lustrate).resolve()
    for path in sorted(ROOT.glob("tests/certificates/*/*/certificate.json")):
        faults += [f"{path}: {fault}" for fault in faults_in(path.read_text(), "certificate")]
    for command in QUICK:
        faults += [f"{command}: {fault}" for fault in faults_of(binary, f"{command} --timeout=20", {})]
    for pattern, start, command in CASES if "--all" in flags else []:
        for path in sorted(ROOT.glob(f"tests/{pattern}")):
            for case in path.read_text().split(start)[1:]:
                found = faults_of(binary, f"{command} {path.name} --timeout=0.2", {path.name: start + case})
                faults += [f"{path.name},{case.splitlines()[0]}: {fault}" for fault in found]
    print(*faults, f"{len(faults)} faults against the schemas", sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
