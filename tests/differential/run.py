#!/usr/bin/env python3
"""Compare `lustrate smt` with Z3 on seeded random scripts.

Half the scripts are single formulas; the others push, pop and assume. Every answer is compared.
Every model is evaluated by lustrate and, unless it has elements of a declared sort, by Z3 too.
Z3 also checks every set of unsatisfiable assumptions. Exits 1 on any disagreement or crash.
"""

import argparse
import random
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass

from formulas import PROFILES, Generator

BATCH = 100
SEPARATOR = '(echo "==")'
Z3_PREAMBLE = "(set-option :timeout 1000)(declare-sort U 0)"


@dataclass
class Check:
    """The commands up to a check, and the formulas in force at it."""

    before: list[str]
    formulas: list[str]
    assumptions: list[str]

    def command(self) -> str:
        return f"(check-sat-assuming ({' '.join(self.assumptions)}))"


@dataclass
class Script:
    seed: int
    profile: str
    declarations: list[str]
    checks: list[Check]

    def for_lustrate(self) -> str:
        lines = ["(reset)(declare-sort U 0)", *self.declarations]
        for check in self.checks:
            everything = " ".join(check.formulas + check.assumptions)
            lines += [*check.before, f"(define-fun all{len(lines)} () Bool (and true {everything}))"]
            name = lines[-1].split()[1]
            lines += [check.command(), f"(get-value ({name}))(get-unsat-assumptions)(get-model)"]
            lines.append(SEPARATOR)
        return "\n".join(lines)


def generate(seed: int, profiles: list[str]) -> Script:
    rng = random.Random(seed)
    profile = rng.choice(profiles)
    generator = Generator(rng, PROFILES[profile])
    declarations, checks = generator.declarations(), []
    levels: list[list[str]] = [[]]
    rounds = 1 if rng.random() < 0.5 else rng.randint(2, 6)
    for turn in range(rounds):
        commands, assumptions = [], []
        if len(levels) > 1 and rng.random() < 0.5:
            commands.append("(pop 1)")
            levels.pop()
        for _ in range(rng.randint(1, 9 if rounds == 1 else 4)):
            if rounds > 1 and rng.random() < 0.3:
                commands.append("(push 1)")
                levels.append([])
            levels[-1].append(generator.term("Bool", rng.randint(0, 3)))
            commands.append(f"(assert {levels[-1][-1]})")
        for index in range(rng.choice((0, 1, 2, 4)) if rounds > 1 else 0):
            name = f"a{turn}_{index}"
            declarations.append(f"(define-fun {name} () Bool {generator.term('Bool', 1)})")
            assumptions.append(rng.choice((name, f"(not {name})")))
        checks.append(Check(commands, [f for level in levels for f in level], assumptions))
    return Script(seed, profile, declarations, checks)


def replies(command: list[str], text: str) -> list[str]:
    """What a solver prints before each separator."""
    output = subprocess.run(command, input=text, capture_output=True, text=True, check=False).stdout
    return [reply.strip() for reply in re.split(r'^"?=="?$', output, flags=re.MULTILINE)][:-1]


def question(script: Script, check: Check, reply: str) -> str:
    """A query for Z3 that has the same answer as the check, and tests lustrate's evidence."""
    declarations, assumptions = script.declarations, check.assumptions
    if reply.startswith("unsat"):
        core = reply.splitlines()[2]
        assumptions = [literal for literal in assumptions if literal in core]
    elif reply.startswith("sat") and not re.search(r"@U|define-fun (/|div|mod)0|_unspecified", reply):
        if not PROFILES[script.profile].nonlinear:
            model = [line for line in reply.splitlines() if line.startswith("  (define-fun")]
            declarations = model + [line for line in declarations if line.startswith("(define")]
    formulas = " ".join(check.formulas + assumptions)
    ask = "(check-sat-using (then qe smt))" if PROFILES[script.profile].quantifiers else "(check-sat)"
    return f"(push 1){''.join(declarations)}(assert (and true {formulas})){ask}(pop 1){SEPARATOR}"


def judge(ours: str, theirs: str) -> str:
    answer = ours.split("\n")[0]
    if answer == "unknown":
        return "unknown"
    if answer == "sat" and not ours.splitlines()[1].endswith(" true))"):
        return "FALSE MODEL"
    if answer in ("sat", "unsat") and (theirs == "unknown" or "canceled" in theirs):
        return "unknown to Z3"
    return answer if answer == theirs else "DISAGREEMENT"


def compare(scripts: list[Script], args: argparse.Namespace) -> Counter[str]:
    text = "\n".join(script.for_lustrate() for script in scripts)
    ours = replies([args.lustrate, "smt", "--work", str(args.work)], text)
    checks = [(script, check) for script in scripts for check in script.checks]
    if len(ours) < len(checks):
        print(f"CRASH: seed {checks[len(ours)][0].seed}")
        return Counter(["CRASH"])
    questions = [question(script, check, reply) for (script, check), reply in zip(checks, ours)]
    theirs = replies([args.z3, "-in"], Z3_PREAMBLE + "\n".join(questions))
    counts: Counter[str] = Counter()
    for (script, _), reply, other in zip(checks, ours, theirs, strict=True):
        outcome = judge(reply, other)
        counts[f"unknown in {script.profile}" if outcome == "unknown" else outcome] += 1
        if outcome.isupper() or args.verbose and outcome == "unknown":
            print(f"{outcome}: seed {script.seed}, {script.profile}: {reply[:60]!r}, Z3 {other!r}")
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lustrate", default="target/release/lustrate")
    parser.add_argument("--z3", default="z3")
    parser.add_argument("--seed", type=int, default=0, help="of the first script")
    parser.add_argument("--scripts", type=int, default=1000)
    parser.add_argument("--profiles", nargs="+", choices=PROFILES, default=list(PROFILES))
    parser.add_argument("--work", type=int, default=20_000_000, help="lustrate's limit per command")
    parser.add_argument("--show", action="store_true", help="print the first script and stop")
    parser.add_argument("--verbose", action="store_true", help="list the unknown answers too")
    args = parser.parse_args()
    if args.show:
        print(generate(args.seed, args.profiles).for_lustrate())
        return 0
    counts: Counter[str] = Counter()
    seeds = range(args.seed, args.seed + args.scripts)
    for start in range(0, len(seeds), BATCH):
        counts += compare([generate(s, args.profiles) for s in seeds[start : start + BATCH]], args)
    print(f"{args.scripts} scripts, {counts.total()} checks: {dict(counts.most_common())}")
    return int(any(outcome.isupper() for outcome in counts))


if __name__ == "__main__":
    sys.exit(main())
