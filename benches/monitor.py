#!/usr/bin/env python3
"""Times `lustrate monitor`, and the C that it generates, on timed requirements.

    benches/monitor.py target/release/lustrate [--rows N] [--bound N]

Each trace keeps its requirement until its last row. It needs gcc. If this Python has Reelay, that
runs on the patterns about the past, on rows that are already in memory.
"""
import argparse
import importlib.util
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from timing import Run, timed

SMALL_BOUND = 10
MANY = 50
# Reelay is timed on so many rows at most, and its time is scaled.
PEER_ROWS = 200_000


@dataclass
class Pattern:
    formula: str
    header: str
    # The rows of one episode in which the answer takes so many steps. Past the bound, it is broken.
    episode: Callable[[int, int], list[str]]
    reelay: str | None = None


def level(base: int, count: int, ack: int = 0) -> list[str]:
    return [f"{base + step * 0.618 % 1:.3f},{ack}" for step in range(count)]


PATTERNS = {
    "response": Pattern("G (p -> F[{low},{high}] s)", "p,s",
                        lambda wait, high: ["1,0"] + ["0,0"] * (wait - 1) + ["0,1"] * (wait <= high)),
    "cause": Pattern("G (s -> O[{low},{high}] p)", "p,s", lambda wait, _: ["1,0"] + ["0,0"] * (wait - 1) + ["0,1"],
                     "{{s}} -> once[{low}:{high}] {{p}}"),
    "absence": Pattern("G (q -> G[0,{high}] !p)", "q,p", lambda wait, high: ["1,0"] + ["0,0"] * (2 * high - wait) + ["0,1"]),
    "between": Pattern("G ((r & !q & O q) -> (p S[{low},{high}] q))", "p,q,r",
                       lambda wait, _: ["0,1,0"] + ["1,0,0"] * (wait - 1) + ["1,0,1"],
                       "({{r}} and not {{q}} and once {{q}}) -> ({{p}} since[{low}:{high}] {{q}})"),
    "recurrence": Pattern("G F[0,{high}] p", "p", lambda wait, _: ["1"] + ["0"] * wait),
    "persistence": Pattern("G (H[0,{high}] temp > 90 -> alarm)", "temp,alarm", lambda wait, _: ["20.5,0"] + level(95, wait),
                           "(historically[0:{high}] {{temp > 90}}) -> {{alarm}}"),
    "rate": Pattern("G (abs(next(alt) - alt) > 5 -> F[0,{high}] ack)", "alt,ack",
                    lambda wait, high: level(0, 2) + level(50, wait - 1)
                    + (level(50, 1, 1) + level(50, 1) + level(0, 1, 1)) * (wait <= high)),
}


def bounds(high: int) -> dict[str, int]:
    return {"low": max(1, high * 3 // 10), "high": high}


def make_trace(pattern: Pattern, high: int, count: int, path: Path) -> list[str]:
    dice, rows = random.Random(1), []
    episodes = [pattern.episode(dice.randint(bounds(high)["low"], high), high) for _ in range(20)]
    while len(rows) < count:
        rows += dice.choice(episodes)
    rows += pattern.episode(high + 1, high)
    path.write_text("\n".join([pattern.header, *rows]) + "\n")
    return rows


def run(*command: str | Path) -> Run:
    return timed(*command, codes=[0, 40])


def monitor_seconds(program: str, formula: str, trace: Path, rows: int) -> float:
    done = run(program, "monitor", "--ltl", formula, trace)
    if not done.out.endswith(f"\n{rows - 1}, unknown\n{rows}, false\n"):
        sys.exit(f"{formula}: the first `false` is not at row {rows}")
    return done.seconds


def generated(program: str, flags: list[str | Path], header: str, trace: Path, rows: int) -> tuple[int, int, float]:
    """The bytes of source and of state, and the nanoseconds of a step. The last step must be the first to fail."""
    folder = trace.parent
    run(program, "monitor", *flags, "--engine", "direct", "--emit", "c", "-o", folder / "m")
    reads = "".join(f'if (scanf("%lf,", &cell) != 1) return 1; rows[at].{name} = cell;' for name in header.split(","))
    (folder / "driver.c").write_text(f"""#include <stdio.h>
#include <time.h>
#include "m.h"
static m_input_t rows[{rows}];
static m_state_t state;
int main(void) {{
  double cell;
  long at;
  if (!freopen("{trace}", "r", stdin) || scanf("%*s") != 0) return 1;
  for (at = 0; at < {rows}; at++) {{ {reads} }}
  clock_t start = clock();
  for (at = 0; at < {rows} && m_step(&state, rows + at, NO_RESET) == RV_UNKNOWN;) at++;
  printf("%zu %f", sizeof state, 1e9 * (clock() - start) / CLOCKS_PER_SEC / {rows});
  return at != {rows} - 1;
}}
""")
    run("gcc", "-std=c99", "-O2", "-o", folder / "driver", folder / "driver.c", folder / "m.c")
    state, nanoseconds = run(folder / "driver").out.split()
    return sum((folder / name).stat().st_size for name in ("m.c", "m.h")), int(state), float(nanoseconds)


def reelay_seconds(formula: str, header: str, rows: list[str]) -> float:
    import reelay
    monitor = reelay.discrete_timed_monitor(pattern=formula, semantics="boolean", condense=True)
    names = header.split(",")
    steps = [{name: float(cell) if "." in cell else cell == "1" for name, cell in zip(names, row.split(","))}
             for row in rows[:PEER_ROWS]]
    start = time.perf_counter()
    failures = sum(monitor.update(step).get("value") is False for step in steps)
    seconds = time.perf_counter() - start
    assert failures == (len(steps) == len(rows)), failures
    return seconds * len(rows) / len(steps)


def compare_many(program: str, high: int, count: int, folder: Path) -> None:
    pattern, trace = PATTERNS["response"], folder / "trace.csv"
    rows = len(make_trace(pattern, high, count, trace))
    for many in (1, MANY):
        # Each has its own bounds, so none can share another's memory.
        formulas = [pattern.formula.format(low=bounds(high)["low"] - n, high=high + n) for n in range(many)]
        (folder / "many.ltl").write_text("".join(f"R{n}: {formula}\n" for n, formula in enumerate(formulas)))
        flags: list[str | Path] = ["--requirements", folder / "many.ltl"]
        done = run(program, "monitor", *flags, trace)
        assert re.match(rf"{rows}, false, R0 ", done.out)
        source, state, nanoseconds = generated(program, flags, pattern.header, trace, rows)
        print(f"{many:2} requirements: {done.seconds:.2f} s; C: {source} B of source, {state} B of state, {nanoseconds:.1f} ns a step")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--bound", type=int, default=10_000)
    args = parser.parse_args()
    has_reelay = importlib.util.find_spec("reelay") is not None
    print(f"{'pattern':12}{f's at {SMALL_BOUND}':>10}{f's at {args.bound}':>12}{'Reelay s':>10}{'C source':>10}{'C state':>9}{'C ns':>7}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        trace = folder / "trace.csv"
        for title, pattern in PATTERNS.items():
            seconds = []
            for high in (SMALL_BOUND, args.bound):
                rows = make_trace(pattern, high, args.rows, trace)
                formula = pattern.formula.format(**bounds(high))
                seconds.append(monitor_seconds(args.program, formula, trace, len(rows)))
            peer = "-"
            if has_reelay and pattern.reelay:
                peer = f"{reelay_seconds(pattern.reelay.format(**bounds(args.bound)), pattern.header, rows):.2f}"
            source, state, nanoseconds = generated(args.program, ["--ltl", formula], pattern.header, trace, len(rows))
            print(f"{title:12}{seconds[0]:10.2f}{seconds[1]:12.2f}{peer:>10}{source:10}{state:9}{nanoseconds:7.1f}", flush=True)
        compare_many(args.program, args.bound, args.rows, folder)


if __name__ == "__main__":
    main()
