#!/usr/bin/env python3
"""Draws how many files each tool decides within a given time.

    cactus.py OUT.svg LIMIT NAME=FILE...

Each FILE lists the seconds that one tool took, one number for each model, as in a column of the
suite runner's output. LIMIT or more means undecided. Needs the Python package `matplotlib`.
"""
import sys
from pathlib import Path

from matplotlib import pyplot


def main(out: str, limit: str, *tools: str) -> None:
    pyplot.rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(figsize=(7, 4), layout="tight")
    for tool in tools:
        name, path = tool.split("=")
        times = sorted(t for t in map(float, Path(path).read_text().split()) if t < float(limit))
        axes.plot(range(1, len(times) + 1), times, marker=".", label=f"{name} ({len(times)})")
    axes.set(xlabel="files decided", ylabel="seconds for each", yscale="log")
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left")
    figure.savefig(out, metadata={"Date": None, "Creator": None} if out.endswith(".svg") else None)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 3 else __doc__)
