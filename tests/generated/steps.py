#!/usr/bin/env python3
"""Compiles generated step functions, and compares them with `lustrate monitor` on random traces.

Usage: steps.py PATH/TO/lustrate. It needs gcc, make and rustc, and a Python that has FMPy.
"""
import random
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

STEPS = 3000
CODES = {"unknown": 0, "true": 1, "false": 2, "violated": 2, "out-of-model": 3}
C_FLAGS = ["-std=c99", "-O1", "-Wall", "-Wextra", "-pedantic", "-Wconversion", "-Wshadow", "-Werror",
           "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
TIMER = """node timer(p, q: bool; n: int) returns (late: bool; c: int);
let c = if q then 0 else (0 -> pre c) + (if p then n div 3 else n mod 2); late = c > 6; tel"""


@dataclass
class Case:
    formulas: list[str]
    flags: list[str] = field(default_factory=list)


WINDOWS = ["G (p -> F[2,6] q)", "G (q -> O[3,9] p)", "G (p -> q S[2,] r)", "G (p -> X^70 q)", "F[3,8] (p & Y q)",
           "G (r -> O[200,201] p)", "G (p -> F[0,3] G[0,2] q)", "G (F[0,4] r -> (p U r))", "G (p -> F[0,5] r | q W r)",
           "G (p -> F[1,5] (q & F[0,3] r))", "p U[2,30] q", "G (p -> G[0,3] q | G[0,6] r)"]
DATA = ["G (abs(next(x) - x) > 2 -> F[0,4] q)", "G (n / 2 + n mod 3 > prev(n) * n - 30)", "G floor(x) != n",
        "G sqrt(x * x + 1) < 3.9", "G ((w >> 2) + 0ud8_200 < (w & 0uh8_f0) -> O[0,3] signed(w) > 0sd8_3)"]
TYPES = ["--var", "n: -6..6", "--var", "w: unsigned word[8]"]
TIMED = ["G (p -> F[0,6] q)", "G (p -> F[2,6] q)", "G (q -> O[3,9] p)", "G (p -> r U[2,] q)", "G (p -> G[1,3] r)"]
CASES = [
    *(Case(WINDOWS, [flag]) for flag in ("--late", "--violations")),
    Case(DATA, ["--late", *TYPES]),
    Case(["G !late", "F[0,9] c = 2"], ["--late", "--assume", "timer.lus"]),
    *(Case(TIMED, [flag, "--time", "time_stamp"]) for flag in ("--late", "--violations")),
]


def call(*command: str | Path, text: str = "", folder: Path, allowed: tuple[int, ...] = (0,)) -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False, cwd=folder)
    if done.returncode not in allowed:
        sys.exit(f"{command} ended with {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def trace(names: list[str], dice: random.Random) -> list[list[str]]:
    """Rows of values, each with its reset last. Reals are quarters, which doubles hold exactly."""
    rows, time, bias = [], 0, 0.5
    for step in range(STEPS):
        time += dice.choice([0, 1, 1, 2, 5])
        bias = dice.choice([0.1, 0.5, 0.9]) if dice.random() < 0.05 else bias
        rare = dice.random() < 0.003
        numbers = {"time_stamp": time, "x": "NaN" if rare else dice.randint(-16, 16) / 4,
                   "n": 7 if dice.random() < 0.003 else dice.randint(-6, 6), "w": dice.randrange(256)}
        reset = dice.choices([0, 1, 2], [300, 2, 20 if step % 1000 < 500 else 1])[0]
        rows.append([*(str(numbers.get(name, int(dice.random() < bias))) for name in names), str(reset)])
    return rows


def expected(lustrate: str, flags: list[str], case: Case, names: list[str], rows: list[list[str]], folder: Path) -> list[str]:
    """By step, a digit for each requirement."""
    lines = [",".join([*row[:-1], ["none", "hard", "soft"][int(row[-1])]]) for row in rows]
    printed = call(lustrate, "monitor", *flags, text="\n".join([",".join([*names, "@reset"]), *lines]), folder=folder,
                   allowed=(0, 40))
    news = {(int(step), case.formulas.index(name)): CODES[word]
            for step, word, name in re.findall(r"^(\d+), ([a-z-]+), (.*) \(line", printed, re.MULTILINE)}
    assert {number for _, number in news} == set(range(len(case.formulas))), f"{case}: a verdict never changes"
    verdicts, steps = [0] * len(case.formulas), []
    for step in range(1, STEPS + 1):
        verdicts = [news.get((step, at), 0 if "--violations" in flags else old) for at, old in enumerate(verdicts)]
        steps.append("".join(map(str, verdicts)))
    return steps


def run_c(members: list[tuple[str, str]], text: str, folder: Path) -> str:
    stated = re.findall(r"Memory: (\d+) bytes", (folder / "m.h").read_text())[0]
    assignments = "".join(f"input.{name} = ({ty})row[{at}];" for at, (ty, name) in enumerate(members))
    (folder / "driver.c").write_text(f"""#include <stdio.h>
#include "m.h"
int main(void) {{
  static m_state_t state;
  m_input_t input;
  if (sizeof state != {stated}) return 1;
  for (double row[{len(members) + 1}];; puts("")) {{
    for (int at = 0; at <= {len(members)}; at++) if (scanf("%lf", row + at) != 1) return 0;
    {assignments}
    if (m_step(&state, &input, (RV_reset)row[{len(members)}]) > RV_ERROR) return 1;
    for (int at = 0; at < m_REQUIREMENTS; at++) printf("%d", state.verdicts[at]);
  }}
}}
""")
    call("gcc", *C_FLAGS, "-o", "driver", "driver.c", "m.c", folder=folder)
    return call(folder / "driver", text=text, folder=folder)


def run_rust(members: list[tuple[str, str]], text: str, folder: Path) -> str:
    (folder / "lib.rs").write_text("#![no_std]\npub mod m;")
    values = "".join(f"{name}: row[{at}] {'!= 0.0' if ty == 'int' else 'as _'}," for at, (ty, name) in enumerate(members))
    (folder / "driver.rs").write_text(f"""use monitors::m::*;
fn main() {{
  let mut monitor = m::new();
  for line in std::io::stdin().lines() {{
    let row: Vec<f64> = line.unwrap().split(' ').map(|word| word.parse().unwrap()).collect();
    monitor.step(&Input {{ {values} }}, [Reset::None, Reset::Hard, Reset::Soft][row[{len(members)}] as usize]);
    println!("{{}}", monitor.verdicts.map(|verdict| (verdict as u8).to_string()).concat());
  }}
}}
""")
    call("rustc", "--edition=2021", "-Dwarnings", "--crate-type=lib", "--crate-name=monitors", "lib.rs", folder=folder)
    call("rustc", "--edition=2021", "--extern", "monitors=libmonitors.rlib", "driver.rs", folder=folder)
    return call(folder / "driver", text=text, folder=folder)


def check_fmu(lustrate: str, bound: int, folder: Path) -> None:
    """A short window gives a table, and a long one a step function."""
    import fmpy
    import fmpy.fmi2
    import fmpy.validation
    call(lustrate, "monitor", "--ltl", f"G (x > 1.5 -> F[0,{bound}] ack)", "--emit", "fmu", "-o", f"u{bound}", folder=folder)
    call("make", "-C", f"u{bound}", folder=folder)
    archive = str(folder / f"u{bound}" / f"u{bound}.fmu")
    assert fmpy.validation.validate_fmu(archive) == []
    description = fmpy.read_model_description(archive)
    place = {variable.name: [variable.valueReference] for variable in description.modelVariables}
    unit = fmpy.fmi2.FMU2Slave(guid=description.guid, unzipDirectory=fmpy.extract(archive, folder / f"open{bound}"),
                               modelIdentifier=f"u{bound}")
    unit.instantiate()
    unit.setupExperiment(startTime=0)
    unit.enterInitializationMode()
    unit.exitInitializationMode()
    for step in range(bound + 4):
        unit.setReal(place["x"], [2.0 if step in (0, 2) else 1.5])
        unit.setBoolean(place["ack"], [step == 1])
        unit.setInteger(place["_reset"], [int(step == bound + 3)])
        unit.doStep(step, 1)
        assert unit.getInteger(place["_verdict"]) == [2 * (step == bound + 2)], step
    unit.terminate()
    unit.freeInstance()


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    lustrate, dice = str(Path(sys.argv[1]).resolve()), random.Random(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "timer.lus").write_text(TIMER)
        for case in CASES:
            flags = [*case.flags, *(word for formula in case.formulas for word in ("--ltl", formula))]
            for language in ("c", "rust"):
                call(lustrate, "monitor", *flags, "--emit", language, "-o", "m", folder=folder)
            members = re.findall(r"^    (\w+) (\w+); //", (folder / "m.h").read_text(), re.MULTILINE)
            names = [name for _, name in members]
            rows = trace(names, dice)
            wanted = expected(lustrate, flags, case, names, rows, folder)
            for runner in (run_c, run_rust):
                found = runner(members, "".join(" ".join(row) + "\n" for row in rows), folder).split()
                for step, (own, other) in enumerate(zip(found, wanted, strict=True), 1):
                    if own != other:
                        sys.exit(f"{runner.__name__}: {case} gives {own}, not {other}, at step {step}")
        print(f"c and rust: {len(CASES)} step functions agree on {STEPS} steps each")
        for bound in (2, 5000):
            check_fmu(lustrate, bound, folder)
        print("fmu: a table and a step function run under FMPy")


if __name__ == "__main__":
    main()
