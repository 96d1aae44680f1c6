#!/usr/bin/env python3
"""Replay the engines' own queries on lustrate and on other solvers.

    benches/replay.py --scripts /tmp/queries model.lus ...   dump these models' queries, then replay
    benches/replay.py --scripts /tmp/queries                 replay what was dumped before

Every answer is compared with the one that the engine got. Times are processor seconds, and a
script that meets the limit is charged the limit. Exits 1 on a different answer.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

PEERS = {"z3": ["z3"], "yices": ["yices-smt2", "--incremental"], "cvc5": ["cvc5", "--incremental"]}


def run(command: list[str], limit: float) -> tuple[list[str], float]:
    """The lines that a command prints within `limit` processor seconds, and the seconds used."""
    child = subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.setitimer(signal.ITIMER_PROF, limit),
    )
    lines = child.stdout.read().splitlines() if child.stdout else []
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    was_stopped = child.returncode == -signal.SIGPROF
    return lines, limit if was_stopped else usage.ru_utime + usage.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--scripts", type=Path, required=True, help="the folder of dumped queries")
    parser.add_argument("--lustrate", default="target/release/lustrate")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=["z3", "yices"])
    parser.add_argument("--timeout", default="1", help="seconds of checking for each model")
    parser.add_argument("--limit", type=float, default=10, help="seconds for each script")
    args = parser.parse_args()
    for model in args.models:
        flags = ["--jobs", "1", "--timeout", args.timeout, "--dump-smt", args.scripts / model.stem]
        subprocess.run([args.lustrate, "check", *flags, model], capture_output=True, check=False)
    solvers = {"lustrate": [args.lustrate, "smt"], **{peer: PEERS[peer] for peer in args.peers}}
    seconds = dict.fromkeys(solvers, 0.0)
    stopped: Counter[str] = Counter()
    scripts = queries = differences = 0
    for script in sorted(args.scripts.glob("*/*.smt2")):
        expected = re.findall(r"; (sat|unsat)$", script.read_text(), re.MULTILINE)
        scripts, queries = scripts + bool(expected), queries + len(expected)
        for name, command in solvers.items() if expected else ():
            answers, used = run([*command, str(script)], args.limit)
            seconds[name] += used
            stopped[name] += used == args.limit
            if answers != (expected[: len(answers)] if used == args.limit else expected):
                print(f"{name} differs on {script}")
                differences += 1
    print(f"{scripts} scripts, {queries} queries, {differences} differences")
    for name, total in seconds.items():
        ratio = total / seconds["lustrate"]
        print(f"{name:10}{total:8.2f} s {ratio:6.2f}x, {stopped[name]} scripts at the limit")
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main())
