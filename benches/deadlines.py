#!/usr/bin/env python3
"""Measure how late each command ends after its time-out, on inputs made to be hard in one phase.

    benches/deadlines.py                       every job, at several time-outs
    benches/deadlines.py --interrupt smt-      Ctrl-C instead, for the jobs whose names start so

Prints each run's delay and exit code. Exits 1 if one is over half a second, or if a run crashed.
"""

import argparse
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

PROMISED_DELAY = 0.5
PATIENCE = 20.0
# `smt` writes each answer at once, and lets Ctrl-C end it.
ORDINARY_EXITS = {0, 3, 30, 40, -signal.SIGINT}

Files = dict[str, str]


def lines(parts: Iterable[str]) -> str:
    return "\n".join(parts) + "\n"


def node(inputs: str, streams: str, body: str) -> str:
    return f"node main({inputs}) returns ({streams});\nlet\n{body}\ntel\n"


def long_text() -> Files:
    """A long chain of equations: reading, elaboration and lowering."""
    count = 600_000
    names = ", ".join(f"x{i}" for i in range(count))
    chain = (f"x{i} = if c then x{i - 1} + {i} else 0 -> pre x{i};" for i in range(1, count))
    body = f"x0 = n;\n{lines(chain)}--%PROPERTY x{count - 1} <> -7;"
    return {"m.lus": node("c: bool; n: int", f"{names}: int", body)}


def wide_array() -> Files:
    """A short text that expands to millions of streams."""
    body = "a[i][j] = 0 -> pre a[i][j] + (if n = i + j then 1 else 0);\n--%PROPERTY a[7][n] < 9;"
    return {"m.lus": node("n: subrange [0, 999] of int", "a: int^1000^1000", body)}


def call_tree() -> Files:
    """Each node calls the one before it twice."""
    first = "node n0(x: int) returns (y: int); let y = if x > 0 then x else 0 -> pre y + 1; tel\n"
    rest = (f"node n{i}(x: int) returns (y: int); let y = n{i - 1}(n{i - 1}(x)); tel" for i in range(1, 20))
    return {"m.lus": first + lines(rest) + node("x: int", "y: int", "y = n19(x); --%PROPERTY y <> 5;")}


def many_properties() -> Files:
    claims = (f"--%PROPERTY n <> {i} or pre x > {i};" for i in range(40_000))
    return {"m.lus": node("x: int", "n: int", f"n = 0 -> pre n + 1;\n{lines(claims)}")}


def filters(claim: str) -> str:
    """Coupled filters, whose exact values grow longer at every step."""
    generator, count = random.Random(1), 12
    gain = lambda: f"{generator.uniform(-0.3, 0.3):.15f}"
    mix = lambda: " + ".join(f"({gain()}) * pre x{j}" for j in range(count))
    gate = lambda i: f"(if u > {f'x{i - 1}' if i else '0.5'} then 0.1 else u)"
    body = lines(f"x{i} = 1.0 -> {gate(i)} + {mix()};" for i in range(count))
    body += f"n = 0 -> pre n + 1; assert 0.0 <= u and u <= 1.0;\n--%PROPERTY {claim};"
    return node("u: real", ", ".join(f"x{i}" for i in range(count)) + ": real; n: int", body)


def fractions() -> Files:
    return {"m.lus": filters("x11 < 1.9"), "t.csv": "u\n" + "0.37\n" * 20_000}


def late_failure() -> Files:
    """The failure is found without the filters, but replaying it computes them."""
    return {"m.lus": filters("n < 1500")}


def live_fractions() -> Files:
    return {"m.lus": filters('Live "settles" x11 < 1.9')}


def squares() -> Files:
    """A number that doubles in length at every step."""
    body = "x = 3.1 -> pre x * pre x + 0.7; n = 0 -> pre n + 1;\n--%PROPERTY n < 40 or x < 0.0;"
    return {"m.lus": node("", "x: real; n: int", body)}


def long_run() -> Files:
    """A counterexample of many steps and streams, to replay and to print."""
    body = "n = 0 -> pre n + 1; a[i] = n + i;\n--%PROPERTY n < 20000;"
    return {"m.lus": node("", "n: int; a: int^200", body)}


def long_trace() -> Files:
    return {"m.lus": node("u: int", "s: int", "s = u -> pre s + u;"), "t.csv": "u\n" + "12\n" * 8_000_000}


def many_reasons() -> Files:
    """Exponentially many cores and cut sets."""
    count = 40
    names = ", ".join(f"a{i}, b{i}" for i in range(count))
    pairs = (f"a{i} = true -> pre a{i}; b{i} = true -> pre b{i};" for i in range(count))
    some = " or ".join(f"(a{i} and b{i})" for i in range(count // 2))
    every = " and ".join(f"(a{i} or b{i})" for i in range(count // 2, count))
    return {"m.lus": node("", f"{names}: bool", f"{lines(pairs)}--%PROPERTY ({some}) and {every};")}


def game() -> Files:
    generator, count = random.Random(2), 9
    form = lambda name: " + ".join(f"{generator.randint(2, 97)} * {name}{j}" for j in range(count))
    rule = lambda i: f"{form('y')} <= {form('x')} + pre y{i} or y{i} = pre x{i}"
    rules = (f"guarantee true -> {rule(i)};" for i in range(count))
    bounds = (f"guarantee {form('y')} >= {form('x')} - {i};" for i in range(count))
    streams = lambda name: ", ".join(f"{name}{i}" for i in range(count)) + ": int"
    header = f"node imported main({streams('x')}) returns ({streams('y')});"
    return {"m.lus": f"{header}\n(*@contract\n{lines(rules)}{lines(bounds)}*)\n"}


def script(sort: str, count: int, assertions: Iterable[str]) -> Files:
    declared = (f"(declare-const x{i} {sort})" for i in range(count))
    return {"q.smt2": lines([*declared, *(f"(assert {a})" for a in assertions), "(check-sat)"])}


def dense(sort: str, count: int, digits: int) -> Files:
    generator = random.Random(3)
    number = lambda: f"(- {generator.randrange(10**digits)} {10**digits // 2})"
    row = lambda: "(+ " + " ".join(f"(* {number()} x{j})" for j in range(count)) + ")"
    return script(sort, count, (f"(<= {row()} {number()})" for _ in range(2 * count)))


def wide_words() -> Files:
    product = "(= (bvmul x0 x1) (bvadd (bvudiv x2 x1) (_ bv77 2048)))"
    return script("(_ BitVec 2048)", 3, [product, "(bvult x2 x0)"])


def pigeons() -> Files:
    count = 1500
    within = (f"(< 0 x{i} {count})" for i in range(count))
    return script("Int", count, [*within, "(distinct " + " ".join(f"x{i}" for i in range(count)) + ")"])


def long_script() -> Files:
    generator, count = random.Random(4), 500_000
    literal = lambda: generator.choice(["x{}", "(not x{})"]).format(generator.randrange(count))
    return script("Bool", count, (f"(or {literal()} {literal()} {literal()})" for _ in range(4 * count)))


def long_scheme() -> Files:
    """A tower of doublings: a word whose length is doubly exponential in the number of rules."""
    count = 1_000_000
    rules = (f"F{i} f x -> F{i + 1} (F{i + 1} f) x." for i in range(count))
    grammar = f"%BEGING\nS -> F0 a c.\n{lines(rules)}F{count} f x -> f (f x).\n%ENDG\n"
    return {"s.hrs": grammar + "%BEGINA\neven a -> odd.\nodd a -> even.\neven c -> .\n%ENDA\n"}


def multiplier() -> Files:
    """Decision diagrams for products are exponential in any order."""
    model = "MODULE main VAR a : 0..65535; b : 0..65535; c : 0..65535;\n"
    model += "ASSIGN init(c) := 1; next(c) := (a * b + c) * c mod 65521;\nLTLSPEC G F c != 65000\n"
    return {"m.smv": model, "t.csv": "a\n1\n2\n"}


def observations() -> Files:
    return {"t.csv": "p,q\n" + "1,1\n0,?\n" * 20_000_000}


DELAYED = " & ".join(f"G (p{i} -> X^12 (q{i} U p{(i + 1) % 8}))" for i in range(8))

JOBS: dict[str, tuple[Callable[[], Files], list[str]]] = {
    "check-text": (long_text, ["check", "m.lus"]),
    "check-array": (wide_array, ["check", "m.lus"]),
    "check-calls": (call_tree, ["check", "m.lus"]),
    "check-properties": (many_properties, ["check", "m.lus", "--json"]),
    "check-fractions": (fractions, ["check", "m.lus"]),
    "check-replay": (late_failure, ["check", "m.lus"]),
    "check-squares": (squares, ["check", "m.lus"]),
    "check-live": (live_fractions, ["check", "m.lus"]),
    "check-run": (long_run, ["check", "m.lus"]),
    "check-files": (long_run, ["check", "m.lus", "--html=p.html", "--save-traces=t", "--certificate=c"]),
    "check-smv": (multiplier, ["check", "m.smv"]),
    "kind2-run": (long_run, ["kind2", "-json", "m.lus"]),
    "simulate-fractions": (fractions, ["simulate", "m.lus", "t.csv"]),
    "simulate-squares": (squares, ["simulate", "m.lus", "--steps=60"]),
    "simulate-trace": (long_trace, ["simulate", "m.lus", "t.csv"]),
    "cores-many": (many_reasons, ["cores", "m.lus", "--all"]),
    "cores-calls": (call_tree, ["cores", "m.lus"]),
    "cuts-many": (many_reasons, ["cuts", "m.lus", "--all"]),
    "realize-game": (game, ["realize", "m.lus"]),
    "smt-reals": (lambda: dense("Real", 150, 30), ["smt", "q.smt2"]),
    "smt-integers": (lambda: dense("Int", 60, 9), ["smt", "q.smt2"]),
    "smt-words": (wide_words, ["smt", "q.smt2"]),
    "smt-pigeons": (pigeons, ["smt", "q.smt2"]),
    "smt-text": (long_script, ["smt", "q.smt2"]),
    "hors-text": (long_scheme, ["hors", "s.hrs"]),
    "monitor-model": (multiplier, ["monitor", "--assume=m.smv", "--ltl=G c != 7", "t.csv"]),
    "monitor-code": (dict, ["monitor", f"--ltl={DELAYED}", "--emit=c", "-o", "m"]),
    "monitor-trace": (observations, ["monitor", "--ltl=G (p -> F q)", "t.csv"]),
}


def delay(command: list[str], folder: str, limit: float, interrupt: bool) -> tuple[float, int]:
    """Seconds from the limit to the exit, negative if the job was done in time; and the exit code."""
    flags = [] if interrupt else ["--timeout", str(limit)]
    started = time.monotonic()
    child = subprocess.Popen(command + flags, cwd=folder, stdout=subprocess.DEVNULL)
    for wait, stop in ((limit, signal.SIGINT if interrupt else 0), (PATIENCE, signal.SIGKILL)):
        try:
            child.wait(wait)
        except subprocess.TimeoutExpired:
            child.send_signal(stop)
    code = child.wait()
    return time.monotonic() - started - limit, code


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("prefixes", nargs="*", default=[""])
    parser.add_argument("--lustrate", type=Path, default=Path("target/release/lustrate"))
    parser.add_argument("--limits", default="0.2,1,3,8", help="seconds, separated by commas")
    parser.add_argument("--interrupt", action="store_true")
    options = parser.parse_args()
    failed = False
    for name, (make, words) in JOBS.items():
        if not name.startswith(tuple(options.prefixes)):
            continue
        with tempfile.TemporaryDirectory() as folder:
            for file, text in make().items():
                Path(folder, file).write_text(text)
            command = [str(options.lustrate.resolve()), *words]
            limits = map(float, options.limits.split(","))
            runs = [delay(command, folder, limit, options.interrupt) for limit in limits]
        failed |= any(late > PROMISED_DELAY or code not in ORDINARY_EXITS for late, code in runs)
        print(f"{name:20}", *(f"{late:+6.2f} s ({code:2})" for late, code in runs), flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
