#!/usr/bin/env python3
"""Compare each operation on floats with Z3's, on every operand of a tiny format and in every mode.

Z3 evaluates each application. `lustrate smt` must then evaluate it alike, and must find by its
circuits that no operands give another result. Exits 1 on any disagreement.
"""

import argparse
import itertools
import subprocess
import sys

MODES = ("RNE", "RNA", "RTP", "RTN", "RTZ")
ROUNDED = {
    "fp.add": 2, "fp.sub": 2, "fp.mul": 2, "fp.div": 2, "fp.sqrt": 1, "fp.roundToIntegral": 1,
    "(_ to_fp 2 3)": 1, "(_ to_fp 5 11)": 1,
}
PLAIN = {"fp.rem": 2, "fp.neg": 1, "fp.abs": 1, "fp.lt": 2, "fp.leq": 2, "fp.eq": 2}
TESTS = "Normal Subnormal Zero Infinite NaN Negative Positive".split()


def run(command: list[str], lines: list[str]) -> list[str]:
    result = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    return result.stdout.splitlines()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lustrate", default="target/release/lustrate")
    parser.add_argument("--z3", default="z3")
    parser.add_argument("--format", type=int, nargs=2, default=(3, 3), help="exponent, significand")
    args = parser.parse_args()
    exponent, precision = args.format
    width = exponent + precision
    floats = [f"((_ to_fp {exponent} {precision}) (_ bv{n} {width}))" for n in range(1 << width)]
    operations = {f"{name} {mode}": count for name, count in ROUNDED.items() for mode in MODES}
    operations |= PLAIN | {f"fp.is{test}": 1 for test in TESTS}
    failures = total = 0
    for operation, count in operations.items():
        rows = list(itertools.product(floats, repeat=count))
        calls = [f"({operation} {' '.join(row)})" for row in rows]
        results = run([args.z3, "-in"], [f"(simplify {call})" for call in calls])
        names = ["a", "b"][:count]
        script = [f"(declare-const {name} (_ FloatingPoint {exponent} {precision}))" for name in names]
        wrong = [f"(distinct {call} {result})" for call, result in zip(calls, results, strict=True)]
        script.append(f"(check-sat-assuming ((or {' '.join(wrong)})))")
        # The bits hide the operands from constant folding and from intervals.
        symbolic = f"({operation} {' '.join(names)})"
        cases = [
            "(and {} (distinct {} {}))".format(
                " ".join(f"(= (fp.to_ieee_bv {n}) (fp.to_ieee_bv {v}))" for n, v in zip(names, row)),
                symbolic,
                result,
            )
            for row, result in zip(rows, results)
        ]
        script.append(f"(check-sat-assuming ((or {' '.join(cases)})))")
        answers = run([args.lustrate, "smt"], script)
        total += len(rows)
        if answers != ["unsat", "unsat"]:
            failures += 1
            print(f"DISAGREEMENT: {operation}: {answers}")
    print(f"{len(operations)} operations, {total} applications, {failures} disagreements")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
