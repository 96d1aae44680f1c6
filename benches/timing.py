"""Runs a command and says what it cost, for the other scripts here."""
import os
import subprocess
import sys
import time
from collections.abc import Container
from dataclasses import dataclass


@dataclass
class Run:
    out: str
    seconds: float
    megabytes: float


def timed(*command: object, codes: Container[int] | None = None) -> Run:
    """If `codes` are given, any other exit code ends the script; if not, messages are dropped."""
    words = [str(word) for word in command]
    began = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=None if codes else subprocess.DEVNULL) as child:
        out = child.stdout.read() if child.stdout else b""
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
    if codes and child.returncode not in codes:
        sys.exit(f"`{' '.join(words)}` ended with {child.returncode}")
    return Run(out.decode(), seconds, usage.ru_maxrss / 1024)
