#!/usr/bin/env python3
"""Runs the fuzz targets that `cargo fuzz build` has made, and prints a table of what each did.

A command never frees its model, so a target's memory grows until libFuzzer ends it. This script
starts the target again after that, and after a failure. It keeps only the inputs that also fail
alone, in `artifacts/TARGET`, and exits with 1 if there are any.
"""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HOME = Path(__file__).resolve().parent
LIMITS = ["-timeout=60", "-rss_limit_mb=2500"]
# The readers' own messages would fill the log.
SEARCH = [*LIMITS, "-max_len=4096", "-close_fd_mask=3", "-print_final_stats=1"]


@dataclass
class Outcome:
    target: str
    runs: int
    processor_seconds: float
    edges: int
    failures: list[Path]


def fails_alone(binary: Path, artifact: Path) -> bool:
    replay = subprocess.run([binary, *LIMITS, artifact], stdin=subprocess.DEVNULL, capture_output=True, cwd=artifact.parent)
    return replay.returncode != 0


def fuzz(binary: Path, seconds: int) -> Outcome:
    target = binary.stem
    corpus, artifacts, log = HOME / "corpus" / target, HOME / "artifacts" / target, HOME / "logs" / target
    for folder in (corpus, artifacts, log.parent):
        folder.mkdir(parents=True, exist_ok=True)

    processor_seconds = 0.0
    with log.open("w") as stream:
        while (left := round(seconds - processor_seconds)) > 0:
            command = [binary, *SEARCH, f"-max_total_time={left}", f"-artifact_prefix={artifacts}/", corpus]
            child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream)
            usage = os.wait4(child.pid, 0)[2]
            processor_seconds += usage.ru_utime + usage.ru_stime

    for artifact in sorted(artifacts.iterdir()):
        if artifact.name.startswith("slow-unit") or not fails_alone(binary, artifact):
            artifact.unlink(missing_ok=True)
    text = log.read_text(errors="replace")
    runs = sum(map(int, re.findall(r"number_of_executed_units: (\d+)", text)))
    edges = max(map(int, re.findall(r" cov: (\d+)", text)), default=0)
    return Outcome(target, runs, processor_seconds, edges, sorted(artifacts.iterdir()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path, help="the folder of the built targets")
    parser.add_argument("targets", nargs="*", help="default: all")
    parser.add_argument("--seconds", type=int, default=600, help="of processor time for each target")
    parser.add_argument("--jobs", type=int, default=1, help="targets at a time")
    arguments = parser.parse_args()
    targets = arguments.targets or sorted(path.stem for path in (HOME / "targets").glob("*.rs"))
    binaries = [(arguments.binaries / target).resolve(strict=True) for target in targets]

    print("| Target | Runs | Processor seconds | Edges | Failures |\n|---|--:|--:|--:|--:|", flush=True)
    has_failed = False
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for outcome in pool.map(lambda binary: fuzz(binary, arguments.seconds), binaries):
            figures = f"{outcome.runs:,} | {outcome.processor_seconds:.0f} | {outcome.edges:,} | {len(outcome.failures)}"
            print(f"| `{outcome.target}` | {figures} |", flush=True)
            has_failed |= bool(outcome.failures) or outcome.runs == 0
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
