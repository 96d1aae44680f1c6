#!/usr/bin/env python3
"""Runs lustrate's counterexamples over floats in compiled C, where they must fail too.

    tests/differential/floats_in_c.py float32 MODEL.lus…

A model has constants, functions and one node, whose equations are in the order of their
evaluation. It is translated here, without lustrate. Exits 1 unless each model has a counterexample
on which the C code keeps every assertion, and fails its check at the last step. It needs gcc.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

# Loosest first. The first two group to the right.
LEVELS = [["->"], ["=>"], ["or"], ["and"], ["<", "<=", ">", ">=", "=", "<>"], ["+", "-"], ["*", "/"]]
IN_C = {"or": "||", "and": "&&", "=": "==", "<>": "!=", "true": "1", "false": "0"}
TOKEN = re.compile(r'"[^"]*"|\d+\.\d*(?:e[-+]?\d+)?|\w+|->|=>|<=|>=|<>|\S')


class Translator:
    """Turns the tokens of a model into C. Every name gets a prefix, so that none is C's."""

    def __init__(self, text: str, suffix: str) -> None:
        self.tokens = TOKEN.findall(re.sub(r"--.*", "", text))[::-1]
        self.suffix = suffix
        self.delayed: list[str] = []

    def takes(self, *words: str) -> str:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in words else ""

    def expression(self, level: int = 0) -> str:
        if level == len(LEVELS):
            return self.operand()
        left = self.expression(level + 1)
        while operator := self.takes(*LEVELS[level]):
            right = self.expression(level if level < 2 else level + 1)
            forms = {"->": f"(first ? {left} : {right})", "=>": f"(!{left} || {right})"}
            left = forms.get(operator, f"({left} {IN_C.get(operator, operator)} {right})")
        return left

    def operand(self) -> str:
        word = self.tokens.pop()
        if word == "if":
            parts = [(self.expression(), self.takes("then", "else"))[0] for _ in range(3)]
            return "({} ? {} : {})".format(*parts)
        if word == "pre":
            self.delayed.append(self.operand())
            return f"pre{len(self.delayed) - 1}"
        if word in ("-", "not"):
            return f"({word.replace('not', '!')}{self.operand()})"
        if word[0].isdigit():
            return word + (self.suffix if "." in word else "LL")
        if word != "(" and not self.takes("("):
            return IN_C.get(word, f"l_{word}")
        arguments = [self.expression()]
        while self.takes(",", ")") == ",":
            arguments.append(self.expression())
        return {"(": "", "real": "(l_real)"}.get(word, f"l_{word}") + f"({', '.join(arguments)})"

    def declarations(self) -> dict[str, str]:
        """Names with their types, up to a closing parenthesis or `let`."""
        found: dict[str, str] = {}
        names: list[str] = []
        while not self.takes(")", "let"):
            if self.takes(":"):
                found |= dict.fromkeys(names, self.tokens.pop())
                names = []
            elif not self.takes("(", ",", ";", "var", "returns"):
                names.append(self.tokens.pop())
        return found

    def program(self) -> tuple[str, list[str]]:
        """The C code, and the inputs that it reads for each step."""
        code, inputs = "", {}
        while self.tokens:
            kind, name = self.tokens.pop(), self.tokens.pop()
            if kind == "const":
                self.takes("=")
                code += f"#define l_{name} {self.expression()}\n"
                self.takes(";")
                continue
            inputs, outputs = self.declarations(), self.declarations()
            streams = outputs | self.declarations()
            body = ""
            while not self.takes("tel"):
                word = self.tokens.pop()
                if self.tokens[-1] == "=" or self.tokens[-1].startswith('"'):
                    self.tokens.pop()
                target = {"assert": "is_allowed &", "check": "holds &"}.get(word, f"l_{word} ")
                body += f"{target}= {self.expression()};\n"
                self.takes(";")
            declared = "".join(f"l_{sort} l_{own};\n" for own, sort in streams.items())
            parameters = [f"l_{sort} l_{own}" for own, sort in inputs.items()]
            if kind == "function":
                [(result, sort)] = outputs.items()
                code += f"l_{sort} l_{name}({', '.join(parameters)}) {{\n{declared}{body}return l_{result};\n}}\n"
                continue
            memories = list(enumerate(self.delayed))
            code += "int main(void) {\nint first = 1, is_allowed = 1, holds = 1;\nchar text[99];\n" + declared
            code += "".join(f"{own};\n" for own in parameters)
            code += "".join(f"__typeof__({value}) pre{at} = 0;\n" for at, value in memories)
            code += 'for (; scanf(" step%1[:]", text) == 1; first = 0) {\nholds = 1;\n'
            code += "".join(f'if (scanf("%98s", text) != 1) return 2;\nl_{own} = READ(text, 0);\n' for own in inputs)
            code += body + "".join(f"__typeof__(pre{at}) next{at} = {value};\n" for at, value in memories)
            code += "".join(f"pre{at} = next{at};\n" for at, _ in memories)
            code += "}\nreturn !is_allowed || holds;\n}\n"
        return code, list(inputs)


def fails_in_c(lustrate: str, format_name: str, model: Path, folder: Path) -> bool:
    command = [lustrate, "check", "--json", "--timeout", "10", "--real-as", format_name, str(model)]
    [found] = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["properties"]
    if found["verdict"] != "falsifiable":
        return False
    real, suffix, read = {"float32": ("float", "f", "strtof"), "float64": ("double", "", "strtod")}[format_name]
    code, inputs = Translator(model.read_text(), suffix).program()
    (folder / "model.c").write_text(
        f"#include <stdio.h>\n#include <stdlib.h>\n#define READ {read}\n"
        f"typedef {real} l_real;\ntypedef long long l_int;\ntypedef int l_bool;\n{code}")
    subprocess.run(["gcc", "-ffp-contract=off", "-o", folder / "model", folder / "model.c"], check=True)
    streams = {stream["name"]: stream["values"] for stream in found["trace"]["nodes"][0]["streams"]}
    cells = [[str(int(value)) if isinstance(value, bool) else value for value in streams[own]] for own in inputs]
    steps = "".join(f"step: {' '.join(row)}\n" for row in zip(*cells))
    return subprocess.run([folder / "model"], input=steps, text=True, check=False).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("format", choices=["float32", "float64"])
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--lustrate", default="target/release/lustrate")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        others = [model for model in args.models if not fails_in_c(args.lustrate, args.format, model, Path(folder))]
    print(f"{len(args.models) - len(others)} of {len(args.models)} fail in C too", *others, sep="\n")
    return int(bool(others))


if __name__ == "__main__":
    sys.exit(main())
