#!/usr/bin/env python3
"""Compares `lustrate smt` with Z3 on random nonlinear scripts, and evaluates every model.

A rational model is evaluated here, in exact fractions. One with algebraic numbers is evaluated
by Z3, or to 60 places where that takes Z3 too long.
Scripts run in batches, one process for each, and script N is the same in every run.
"""

import argparse
import random
import re
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from math import prod
from typing import Union

Term = Union[str, int, list["Term"]]
NAMES = ["x", "y", "z", "w"]
BATCH = 250
SECONDS_PER_BATCH = 3


class Script:
    """Some assertions over reals or over integers."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.sort = "Int" if seed % 4 == 0 else "Real"
        self.names = NAMES[: self.random.choice([1, 2, 2, 3, 3, 4])]
        self.formula: list[Term] = ["and", "true"]
        self.formula += [self.clause() for _ in range(self.random.randint(2, 2 + len(self.names)))]
        # Unbounded integer problems are undecidable, and neither solver would end.
        if self.sort == "Int":
            self.formula += [["<=", -9, name, self.random.randint(2, 20)] for name in self.names]

    def monomial(self) -> Term:
        highest = 3 if len(self.names) < 3 else 2
        factors = self.random.choices(self.names, k=self.random.randint(1, highest))
        return ["*", self.random.choice([-3, -2, -1, 1, 1, 2, 5]), *factors]

    def polynomial(self, most: int) -> Term:
        summands = [self.monomial() for _ in range(self.random.randint(1, most))]
        return ["+", self.random.randint(-5, 5), *summands]

    def number(self) -> Term:
        kind = self.random.random()
        name = self.random.choice(self.names)
        if kind < 0.06:
            return ["ite", ["<", name, self.random.randint(-1, 2)], self.polynomial(2), self.monomial()]
        if kind < 0.12:
            # The divisor is never 0, where the result would be the solver's choice.
            operator = "/" if self.sort == "Real" else self.random.choice(["div", "mod"])
            return [operator, self.polynomial(2), ["ite", ["=", name, 0], 1, name]]
        if kind < 0.2:
            return ["*", ["-", name, self.random.randint(-2, 2)], self.polynomial(2)]
        return self.polynomial(3)

    def clause(self) -> Term:
        relations = ["<", "<=", ">", ">=", "=", "=", "<", ">", "distinct"]
        count = self.random.choice([1, 1, 1, 2])
        return ["or", "false", *([self.random.choice(relations), self.number(), 0] for _ in range(count))]

    def text(self, term: Term) -> str:
        if isinstance(term, list):
            return "(" + " ".join(map(self.text, term)) + ")"
        if isinstance(term, str):
            return term
        digits = f"{abs(term)}.0" if self.sort == "Real" else str(abs(term))
        return f"(- {digits})" if term < 0 else digits

    def commands(self) -> str:
        declarations = "".join(f"(declare-const {name} {self.sort})" for name in self.names)
        return f"{declarations}(assert {self.text(self.formula)})"


def evaluate(term: Term, values: dict[str, Fraction], noise: float = 0) -> Union[Fraction, bool]:
    """The value of a term, in which a sum or a product below `noise` counts as 0."""
    if isinstance(term, int):
        return Fraction(term)
    if isinstance(term, str):
        return {"true": True, "false": False, **values}[term] if term[0].isalpha() else Fraction(term)
    args = [evaluate(arg, values, noise) for arg in term[1:]]
    a, b = args[0], args[-1]
    value = {
        "and": lambda: all(args),
        "or": lambda: any(args),
        "ite": lambda: args[1] if a else b,
        "+": lambda: sum(args),
        "-": lambda: -a if len(args) == 1 else a - b,
        "*": lambda: prod(args),
        "/": lambda: a / b,
        "mod": lambda: a % abs(b),
        "div": lambda: (a - a % abs(b)) / b,
        "=": lambda: a == b,
        "distinct": lambda: a != b,
        "<": lambda: a < b,
        "<=": lambda: a <= args[1] <= b,
        ">": lambda: a > b,
        ">=": lambda: a >= b,
    }[str(term[0])]()
    return Fraction(0) if term[0] in ("+", "-", "*") and abs(value) < noise else value


def parse(text: str) -> Term:
    stack: list[list[Term]] = [[]]
    for token in re.findall(r"[()]|[^\s()]+", text):
        if token == "(":
            stack.append([])
        elif token == ")":
            closed = stack.pop()
            stack[-1].append(closed)
        else:
            stack[-1].append(token)
    return stack[0][0]


def run(command: list[str], texts: list[str]) -> list[str]:
    """The output for each text. A run that times out goes on after the text that it was at."""
    outputs: list[str] = []
    while len(outputs) < len(texts):
        joined = "".join(f'{text}(echo "end")\n' for text in texts[len(outputs) :])
        result = subprocess.run(command, input=joined, capture_output=True, text=True)
        *finished, rest = re.split(r'^"?end"?\n', result.stdout, flags=re.MULTILINE)
        outputs += finished
        if "panicked" in result.stderr or result.returncode < 0:
            sys.exit(f"{command[0]} crashed at:\n{texts[len(outputs)]}\n{result.stderr}")
        if len(outputs) < len(texts) and not finished:
            outputs.append(rest or "unknown")
    return outputs


def compare(scripts: list[Script], options: argparse.Namespace, counts: Counter[str]) -> None:
    def fail(cause: str, script: Script) -> None:
        counts[cause] += 1
        print(f"; {cause}\n{script.commands()}(check-sat)")

    z3 = [options.z3, "-in", f"-t:{options.limit}", f"-T:{SECONDS_PER_BATCH}"]
    ask = "(reset)(set-option :produce-models true)"
    ours = run(
        [options.lustrate, "smt", "--timeout", str(SECONDS_PER_BATCH)],
        [f"{ask}{s.commands()}(check-sat)(get-value ({' '.join(s.names)}))" for s in scripts],
    )
    checks = {"Real": "(check-sat-using qfnra-nlsat)", "Int": "(check-sat)"}
    theirs = run(z3, [f"(push){s.commands()}{checks[s.sort]}(pop)" for s in scripts])
    algebraic = []
    for script, output, reference in zip(scripts, ours, theirs):
        answer, _, rest = output.partition("\n")
        expected = reference.strip() if reference.strip() in ("sat", "unsat") else "unknown"
        counts[f"{answer}, Z3 {expected}"] += 1
        if {answer, expected} == {"sat", "unsat"}:
            fail("WRONG answer", script)
        elif answer == "sat" and "root-obj" in rest:
            algebraic.append((script, rest))
        elif answer == "sat":
            values = {str(name): evaluate(value, {}) for name, value in parse(rest)}
            if not evaluate(script.formula, values):
                fail("WRONG model", script)
        elif answer != "unsat" and options.verbose:
            print(f"; {answer}, Z3 {expected}\n{script.commands()}(check-sat)")
    queries = [f"(simplify (let {model} {script.text(script.formula)}))" for script, model in algebraic]
    for (script, model), value in zip(algebraic, run(z3, queries)):
        counts["algebraic models"] += 1
        holds = value.strip() == "true"
        if value.strip() not in ("true", "false"):
            counts["evaluated to 60 places"] += 1
            queries = [f"(simplify (let {model} {name}))" for name in script.names]
            decimals = run([options.z3, "-in", "pp.decimal=true", "pp.decimal_precision=60"], queries)
            numbers = [evaluate(parse(text.replace("?", "")), {}) for text in decimals]
            holds = bool(evaluate(script.formula, dict(zip(script.names, numbers)), 1e-45))
        if not holds:
            fail("WRONG model", script)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lustrate", required=True)
    parser.add_argument("--z3", default="z3")
    parser.add_argument("--scripts", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the number of the first script")
    parser.add_argument("--limit", type=int, default=200, help="Z3's milliseconds for each script")
    parser.add_argument("--verbose", action="store_true", help="print the undecided scripts")
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    end = options.first + options.scripts
    for start in range(options.first, end, BATCH):
        compare([Script(seed) for seed in range(start, min(start + BATCH, end))], options, counts)
    print("; ".join(f"{kind}: {count}" for kind, count in sorted(counts.items())))
    sys.exit(any(kind.startswith("WRONG") for kind in counts))


if __name__ == "__main__":
    main()
