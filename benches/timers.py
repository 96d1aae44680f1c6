#!/usr/bin/env python3
"""Shows that the length of a timer does not decide the cost of checking it.

    benches/timers.py target/release/lustrate

Five models, each with a valid and a falsifiable property, are checked with their constants at
10^2, 10^4 and 10^6. The table has the median time and the peak memory of each. The script fails on
a wrong verdict, a certificate that `verify` does not accept, or a largest model that costs more than
three times the smallest.
"""
import argparse
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from timing import timed

SCALES = [10**2, 10**4, 10**6]
LARGEST_RATIO = 3.0
EXIT_CODES = {"valid": 0, "falsifiable": 40}


@dataclass
class Model:
    name: str
    body: str
    """A node with the constant `N`, in which `PROPERTY` stands for one of the two below."""
    valid: str
    falsifiable: str


MODELS = [
    Model("fade", """
node fade(on: bool) returns (gain: real);
var off_for: int; last: real;
let
  last = 1.0 -> pre gain;
  gain = if on then 1.0 else if last > 1.0 / real(N) then last - 1.0 / real(N) else 0.0;
  off_for = if on then 0 else (0 -> pre off_for) + 1;
  check PROPERTY;
tel""", "off_for >= N => gain = 0.0", "off_for >= N - 1 => gain = 0.0"),
    Model("cascade", """
node confirm(x: bool; const frames: int) returns (y: bool);
var n: int;
let
  n = if not x then 0 else if (0 -> pre n) >= frames then frames else (0 -> pre n) + 1;
  y = n >= frames;
tel
node alarms(low: bool) returns (warning: bool);
let
  warning = confirm(confirm(low, N), 2 * N);
  check PROPERTY;
tel""", "confirm(low, 3 * N) => warning", "confirm(low, 3 * N - 2) => warning"),
    Model("sequence", """
type stage = enum { Idle, Purge, Ignite, Run };
node burner(demand: bool) returns (s: stage);
var was: stage; age, waited: int;
let
  was = Idle -> pre s;
  s = if not demand then Idle
      else if was = Idle then Purge
      else if was = Purge and (0 -> pre age) >= 3 * N then Ignite
      else if was = Ignite and (0 -> pre age) >= N then Run
      else was;
  age = if s <> was then 0 else (0 -> pre age) + 1;
  waited = if demand and s <> Run then (0 -> pre waited) + 1 else 0;
  check PROPERTY;
tel""", "waited <= 4 * N + 2", "waited <= 4 * N + 1"),
    Model("prescaler", """
node meter(running: bool) returns (units: int);
var ticks, total: int; carry: bool;
let
  carry = running and (0 -> pre ticks) = N - 1;
  ticks = if carry then 0 else (0 -> pre ticks) + (if running then 1 else 0);
  units = (0 -> pre units) + (if carry then 1 else 0);
  total = (0 -> pre total) + (if running then 1 else 0);
  check PROPERTY;
tel""", "units >= N => total >= N * N", "units >= N => total > N * N"),
    Model("bucket", """
node bucket(bad, severe: bool) returns (tripped: bool);
var level, last, faults: int;
let
  last = 0 -> pre level;
  level = if bad then last + (if severe then 5 else 2) else if last > 0 then last - 1 else 0;
  faults = (0 -> pre faults) + (if bad then 1 else 0);
  tripped = level >= 5 * N;
  check PROPERTY;
tel""", "tripped => faults >= N", "tripped => faults > N"),
]


@dataclass
class Cost:
    milliseconds: float
    megabytes: float


def cost_of(program: str, text: str, verdict: str, repeats: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.lus")
        model.write_text(text)
        check = [program, "check", "--jobs", "1", "--timeout", "10", str(model)]
        runs = [timed(*check, codes=[EXIT_CODES[verdict]]) for _ in range(repeats)]
        certificate = str(Path(folder, "certificate"))
        timed(*check, "--certificate", certificate, codes=[EXIT_CODES[verdict]])
        timed(program, "verify", certificate, model, codes=[0])
    return Cost(1000 * statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", help="the lustrate binary")
    parser.add_argument("--repeats", type=int, default=5, help="runs of each model [default: 5]")
    arguments = parser.parse_args()
    print("| Model | Verdict | 10^2 | 10^4 | 10^6 | Time | Memory |\n|---|---|---|---|---|---|---|")
    worst = 0.0
    for model in MODELS:
        for verdict, claim in [("valid", model.valid), ("falsifiable", model.falsifiable)]:
            texts = [f"const N = {scale};{model.body.replace('PROPERTY', claim)}\n" for scale in SCALES]
            costs = [cost_of(arguments.program, text, verdict, arguments.repeats) for text in texts]
            ratios = [costs[-1].milliseconds / costs[0].milliseconds,
                      costs[-1].megabytes / costs[0].megabytes]
            cells = [f"{cost.milliseconds:.0f} ms, {cost.megabytes:.0f} MB" for cost in costs]
            cells += [f"{ratio:.2f}x" for ratio in ratios]
            print(f"| {model.name} | {verdict} | {' | '.join(cells)} |", flush=True)
            worst = max(worst, *ratios)
    return int(worst > LARGEST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
