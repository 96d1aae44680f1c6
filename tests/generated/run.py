#!/usr/bin/env python3
"""Compiles generated monitors, and compares them with `lustrate monitor` on random traces.

Usage: run.py PATH/TO/lustrate [LANGUAGE...].
It needs gcc, g++, javac, java, sbcl, llc, swipl and rustc.

For each language, one driver holds every monitor. It reads lines of `monitor reset state word...`
and prints a verdict for each, taken in turn through the scalar and the array interface.
"""
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

STEPS = 400
CODES = {"unknown": 0, "true": 1, "false": 2, "out-of-model": 3}
PUMP = str(Path(__file__).resolve().parents[2] / "examples" / "pump.smv")
C_FLAGS = ["-O2", "-Wall", "-Wextra", "-pedantic", "-Wconversion", "-Wshadow", "-Werror"]


@dataclass
class Case:
    formula: str
    # Each Boolean input, or the name and range of an integer one.
    inputs: list[str | tuple[str, int, int]]
    level: int = 3
    ternary: bool = False
    flags: list[str] = field(default_factory=list)
    chance: float = 0.5


def wide(count: int) -> tuple[str, list[str | tuple[str, int, int]]]:
    names = [f"p{number}" for number in range(count)]
    return f"G (({' | '.join(names[1:])}) | X p0)", [*names]


CASES = [
    *(Case("G (q & !r -> (p W r)) & F (p & Y q)", ["p", "q", "r"], level, ternary)
      for level in (1, 2, 3, 4) for ternary in (False, True)),
    *(Case("G !jammed", ["on", ("level", 0, 5)], level, False, ["--assume", PUMP]) for level in (1, 3)),
    Case("p U q", ["p", "q"], 3, True, ["--assume-ltl", "G (p -> X !p) & G F q"]),
    Case("(n > 0) U[0,3] (x < 0.5)", [("n", -2, 1), "x < 0.5"], flags=["--var", "n: -2..1"]),
    Case("G (p -> X^9 q)", ["p", "q"], chance=0.85),
    Case("G (p | !p) -- */ ??/ \\u000a \"", ["p"]),
    Case(*wide(40), chance=0.03),
    Case(*wide(24), ternary=True, chance=0.03),
    Case(*wide(70), chance=0.015),
]


def call(*command: str | Path, text: str = "", allowed: tuple[int, ...] = (0,)) -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode not in allowed:
        sys.exit(f"{command} ended with {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def name_of(entry: str | tuple[str, int, int]) -> str:
    return entry if isinstance(entry, str) else entry[0]


def sample(lustrate: str, number: int, case: Case, dice: random.Random) -> tuple[list[str], list[int]]:
    """Lines for the drivers, and the verdicts of the symbolic monitor."""
    radix, per_word = (3, 19) if case.ternary else (2, 31)
    rows, lines, resets = [",".join([*map(name_of, case.inputs), "@reset"])], [], []
    for _ in range(STEPS):
        cells, digits = [], []
        for entry in case.inputs:
            if not isinstance(entry, str):
                value = min(dice.randint(*entry[1:]), dice.randint(*entry[1:]))
                cells.append(str(value))
                digits += [(value - entry[1]) >> bit & 1 for bit in range((entry[2] - entry[1]).bit_length())]
            elif case.ternary and dice.random() < case.chance / 2:
                cells.append("?")
                digits.append(0)
            else:
                truth = dice.random() < case.chance
                cells.append(str(truth))
                digits.append(1 if truth else 2 * case.ternary)
        reset = dice.choices([0, 1, 2], [16, 2, 2])[0]
        meant = "hard" if reset == 1 else {3: ["none", "", "soft"][reset], 4: "soft"}.get(case.level, "none")
        rows.append(",".join([*cells, meant]))
        state = sum(digit * radix**position for position, digit in enumerate(digits))
        words = [state // radix ** (per_word * word) % radix**per_word for word in range(3)]
        lines.append(" ".join(map(str, [number, reset, state if len(digits) <= 2 * per_word else -1, *words])))
        resets.append(reset)
    printed = call(lustrate, "monitor", "--ltl", case.formula, *case.flags, text="\n".join(rows), allowed=(0, 40))
    verdicts = [CODES[line.split(", ")[1]] for line in printed.splitlines()]
    for step in range(1, STEPS):
        if case.level == 1 and verdicts[step - 1] != 0 and resets[step] != 1:
            verdicts[step] = verdicts[step - 1]
    return lines, verdicts


def each(template: str, short_template: str | None = None) -> str:
    """`template` for each monitor; for one that has a scalar interface, perhaps another."""
    chosen = [short_template if short_template and len(case.inputs) <= 62 else template for case in CASES]
    return "\n".join(text.replace("#N", str(number)) for number, text in enumerate(chosen))


def run_c(folder: Path, text: str) -> str:
    pump = next(number for number, case in enumerate(CASES) if PUMP in case.flags and case.level == 3)
    steps = each("case #N: v = (int)M#N_ex(w, 3, (RV_reset)r, &at[#N]); break;",
                 "case #N: v = odd ? M#N(s, r, &at[#N]) : (int)M#N_ex(w, 3, (RV_reset)r, &at[#N]); break;")
    real = next(number for number, case in enumerate(CASES) if "x < 0.5" in case.inputs)
    (folder / "driver.c").write_text(f"""#include <math.h>
#include <stdio.h>
{each('#include "M#N.h"')}
int main(void) {{
  int m, r, v = 0, odd = 0, at[] = {{{each("1,")}}}, lost = 0;
  long s, w[3];
  if (M0(0, 0, &lost) != -1 || M0(0, 0, NULL) != -1 || M0(0, 3, at) != -1 || M0(-1, 0, at) != -1) return 1;
  M{real}_input_t nan = {{.n = 0, .x = NAN}};
  if (M{real}_scalar(&nan, NULL, HARD_RESET, &lost) != RV_INVALID_ARG) return 1;
  if (M0_ex(w, 0, NO_RESET, at) != RV_INVALID_ARG || M0(0, 1, &lost) < 0) return 1;
  while (scanf("%d %d %ld %ld %ld %ld", &m, &r, &s, w, w + 1, w + 2) == 6) {{
    M{pump}_input_t input;
    input.on = (int)(s & 1);
    input.level = s >> 1;
    odd = !odd;
    if (m == {pump} && odd) v = (int)M{pump}_scalar(&input, NULL, (RV_reset)r, &at[m]);
    else switch (m) {{ {steps} }}
    printf("%d\\n", v);
  }}
  return 0;
}}
""")
    call("gcc", "-std=c99", *C_FLAGS, "-o", folder / "driver", *folder.glob("*.c"))
    return call(folder / "driver", text=text)


def run_cpp(folder: Path, text: str) -> str:
    steps = each("case #N: v = m#N.run(w, 3, r); break;", "case #N: v = odd ? m#N.run(s, r) : m#N.run(w, 3, r); break;")
    (folder / "driver.cpp").write_text(f"""#include <stdio.h>
{each('#include "M#N.h"')}
int main() {{
  {each("rvsynth::M#N m#N;")}
  int m, r, v = 0, odd = 0;
  long s, w[3];
  while (scanf("%d %d %ld %ld %ld %ld", &m, &r, &s, w, w + 1, w + 2) == 6) {{
    odd = !odd;
    switch (m) {{ {steps} }}
    printf("%d\\n", v);
  }}
}}
""")
    call("g++", "-std=c++11", *C_FLAGS, "-o", folder / "driver", *folder.glob("*.cpp"))
    return call(folder / "driver", text=text)


def run_java(folder: Path, text: str) -> str:
    steps = each("case #N: v = m#N.run(w, r); break;", "case #N: v = odd ? m#N.run(s, r) : m#N.run(w, r); break;")
    (folder / "Driver.java").write_text(f"""public class Driver {{
  public static void main(String[] arguments) {{
    {each("rvsynth.M#N m#N = new rvsynth.M#N();")}
    java.util.Scanner in = new java.util.Scanner(System.in);
    for (boolean odd = true; in.hasNext(); odd = !odd) {{
      int m = in.nextInt(), r = in.nextInt(), v = 0;
      long s = in.nextLong();
      long[] w = {{in.nextLong(), in.nextLong(), in.nextLong()}};
      switch (m) {{ {steps} }}
      System.out.println(v);
    }}
  }}
}}
""")
    call("javac", "-Xlint:all", "-Werror", "-d", folder, *folder.glob("*.java"))
    return call("java", "-cp", folder, "Driver", text=text)


BASES = [3**19 if case.ternary else 2**31 for case in CASES]


def run_lisp(folder: Path, text: str) -> str:
    (folder / "driver.lisp").write_text(f"""(handler-bind ((warning #'error))
{each(f'(load (compile-file "{folder}/M#N.lisp" :verbose nil))')})
(loop with monitors = (vector {each("(make-instance 'rvsynth:M#N)")})
      for m = (read *standard-input* nil) while m
      do (let* ((reset (nth (read) '(:none :hard :soft))) (base (nth m '({" ".join(map(str, BASES))})))
                (state (progn (read) (+ (read) (* base (read)) (* base base (read))))))
           (format t "~d~%" (position (rvsynth:run (aref monitors m) state reset) '(:unknown :true :false :error)))))
""")
    return call("sbcl", "--script", folder / "driver.lisp", text=text)


def run_python(folder: Path, text: str) -> str:
    (folder / "driver.py").write_text(f"""import sys
{each("from M#N import M#N")}
monitors = [{each("M#N(),")}]
for line in sys.stdin:
    m, reset, _, *words = map(int, line.split())
    print(monitors[m].run(sum(word * {BASES}[m] ** at for at, word in enumerate(words)), reset))
""")
    return call(sys.executable, folder / "driver.py", text=text)


def run_rust(folder: Path, text: str) -> str:
    (folder / "lib.rs").write_text("//! Monitors.\n#![no_std]\n" + each('/// One.\n#[path = "M#N.rs"] pub mod m#N;'))
    reset = "[m#N::Reset::None, m#N::Reset::Hard, m#N::Reset::Soft][n[1] as usize]"
    words = f"m#N.run_words(std::array::from_fn(|at| n[3 + at] as u32), {reset}) as u8"
    (folder / "driver.rs").write_text(f"""use monitors::*;
fn main() {{
  {each("let mut m#N = m#N::M#N::default();")}
  for (step, line) in std::io::stdin().lines().enumerate() {{
    let n: Vec<i64> = line.unwrap().split(' ').map(|word| word.parse().unwrap()).collect();
    println!("{{}}", match n[0] {{
      {each(f"#N => {words},", f"#N => if step % 2 == 0 {{ m#N.run(n[2] as u64, {reset}) as u8 }} else {{ {words} }},")}
      _ => 9,
    }});
  }}
}}
""")
    rustc = ["rustc", "--edition=2021", "-Dwarnings", "--out-dir", str(folder)]
    call(*rustc, "-Dmissing_docs", "--crate-type=lib", "--crate-name=monitors", folder / "lib.rs")
    call(*rustc, "--extern", f"monitors={folder}/libmonitors.rlib", folder / "driver.rs")
    return call(folder / "driver", text=text)


def run_llvm(folder: Path, text: str) -> str:
    for source in folder.glob("*.ll"):
        call("llc", "-filetype=obj", "-relocation-model=pic", source)
    (folder / "driver.c").write_text(f"""#include <stdio.h>
int M0(int, int, int *);
{each("int M#N_ex(int *, int, int, int *);")}
int main(void) {{
  int m, r, w[3], v = 0, at[] = {{{each("1,")}}}, lost = 0;
  if (M0(0, 0, &lost) != -1 || M0(0, 0, NULL) != -1 || M0(0, 3, at) != -1 || M0(-1, 0, at) != -1) return 1;
  while (scanf("%d %d %*s %d %d %d", &m, &r, w, w + 1, w + 2) == 5) {{
    if (m == 0) v = M0(w[0], r, at);
    else switch (m) {{ {each("case #N: v = M#N_ex(w, 3, r, &at[#N]); break;")} }}
    printf("%d\\n", v);
  }}
}}
""")
    call("gcc", "-o", folder / "driver", folder / "driver.c", *folder.glob("*.o"))
    return call(folder / "driver", text=text)


def run_prolog(folder: Path, text: str) -> str:
    steps = []
    for line in text.splitlines():
        number, reset, _, *words = map(int, line.split())
        steps.append(f"'M{number}'-{sum(word * BASES[number] ** at for at, word in enumerate(words))}-{reset}.")
    (folder / "driver.pl").write_text(each(":- include('M#N.pl').") + """
follow(Last, Location) :-
    read(Name-State-Reset),
    ( Name == Last -> From = Location ; From = 1 ),
    call(Name, State, Reset, From, Next, Verdict), writeln(Verdict), !, follow(Name, Next).
follow(_, _).
""")
    return call("swipl", "--on-warning=status", "-g", "prompt(_, ''), follow(none, 1)", "-t", "halt", folder / "driver.pl",
                text="\n".join(steps) + "\n")


RUNNERS: dict[str, Callable[[Path, str], str]] = {
    "c": run_c, "cpp": run_cpp, "java": run_java, "lisp": run_lisp, "python": run_python, "rust": run_rust,
    "llvm": run_llvm, "prolog": run_prolog,
}


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    lustrate, dice = sys.argv[1], random.Random(1)
    samples = [sample(lustrate, number, case, dice) for number, case in enumerate(CASES)]
    lines = [line for own, _ in samples for line in own]
    expected = [verdict for _, own in samples for verdict in own]
    assert set(expected) == set(CODES.values())
    for language in sys.argv[2:] or RUNNERS:
        runner = RUNNERS[language]
        with tempfile.TemporaryDirectory() as folder:
            for number, case in enumerate(CASES):
                observed = [word for entry in case.inputs for word in ("--observe", name_of(entry))]
                call(lustrate, "monitor", "--ltl", case.formula, *case.flags, *observed, *["--ternary"] * case.ternary,
                     "--level", str(case.level), "--emit", language, "-o", f"{folder}/M{number}")
            found = list(map(int, runner(Path(folder), "\n".join(lines) + "\n").split()))
        for step, (own, wanted) in enumerate(zip(found, expected, strict=True)):
            if own != wanted:
                sys.exit(f"{language}: {CASES[step // STEPS]} gives {own}, not {wanted}, at step {step % STEPS + 1}")
        print(f"{language}: {len(CASES)} monitors agree on {len(found)} steps")


if __name__ == "__main__":
    main()
