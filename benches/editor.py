#!/usr/bin/env python3
"""Times `lustrate lsp` on a model of 2,000 lines, and watches its memory. Needs `pip install pygls`.

    benches/editor.py target/release/lustrate [EDITS]

Each time is from sending an edit to receiving the answer, so the client's own work counts too.
The memory is read from /proc, so that part needs Linux.
"""

import asyncio
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests" / "editor"))
from session import Session, session  # noqa: E402

URI = "untitled:plant"
UNITS = 100
ROUNDS = 30

UNIT = """\
node unit{n}(demand: int; stop, reset: bool) returns (level: int; alarm: bool);
var
  mode: int;
  drawn, waited: int;
  pump: bool;
let
  drawn = if demand < 0 then 0 else if demand > 2 then 2 else demand;
  mode = Idle -> if stop then Halted
                 else if pre mode = Halted and not reset then Halted
                 else if pre level + 3 <= {capacity} then Filling else Idle;
  pump = mode = Filling;
  level = 0 -> if pump then pre level + 3 - drawn
               else if pre level >= drawn then pre level - drawn else 0;
  waited = 0 -> if mode <> Halted then 0 else if pre waited < 9 then pre waited + 1 else 9;
  alarm = waited >= 5;
  check "within {n}" 0 <= level and level <= {capacity};
  check "alarm {n}" alarm => not pump;
tel
"""


def model(units: int, edit: int) -> str:
    """Rows of four tanks, each row with inputs of its own. An edit resizes one of them."""
    sizes = [10 + n + (edit if n == edit % units else 0) for n in range(units)]
    lines = ["const Idle = 0; Filling = 1; Halted = 2;"]
    lines += [UNIT.format(n=n, capacity=size).rstrip() for n, size in enumerate(sizes)]
    inputs = "; ".join(f"demand{row}: int; stop{row}, reset{row}: bool" for row in range(0, units, 4))
    lines += [f"node plant({inputs}) returns ();", "var"]
    lines += [f"  level{n}: int; alarm{n}: bool;" for n in range(units)] + ["let"]
    for n in range(units):
        row = n - n % 4
        source = f"level{n - 1}" if n % 4 else f"demand{row}"
        lines.append(f"  level{n}, alarm{n} = unit{n}({source}, stop{row}, reset{row});")
    return "\n".join(lines + ["tel"])


async def timed(client: Session, text: str) -> tuple[float, float, list]:
    """The milliseconds until the errors of `text` have come, and until all its verdicts have."""
    start = time.perf_counter()
    client.type(URI, text)
    await client.first(URI)
    errors = time.perf_counter()
    found = await client.last(URI)
    return 1000 * (errors - start), 1000 * (time.perf_counter() - start), found


def status(client: Session, key: str) -> int:
    lines = Path(f"/proc/{client.pid}/status").read_text().splitlines()
    return int(next(line for line in lines if line.startswith(key)).split()[1])


async def main(program: str, edits: int) -> None:
    async with session(program) as client:
        _, opening, found = await timed(client, model(UNITS, 0))
        assert [own.code for own in found] == ["valid"] * 2 * UNITS
        print(f"{model(UNITS, 0).count(chr(10)) + 1} lines, {len(found)} properties; opened in {opening:.0f} ms")
        errors, verdicts = [], []
        for edit in range(1, ROUNDS + 1):
            text = model(UNITS, 7 * edit)
            first, _, found = await timed(client, text.replace("unit50(level49", "unit50(leve"))
            assert len(found) == 1
            errors.append(first)
            _, last, found = await timed(client, text)
            assert [own.code for own in found] == ["valid"] * 2 * UNITS
            verdicts.append(last)
        for name, times in [("errors", errors), ("verdicts", verdicts)]:
            print(f"{name}: median {statistics.median(times):.0f} ms, at most {max(times):.0f} ms")

    # Of ten edits, one is checked to its end, and each of the others is cut short by the next.
    async with session(program) as client:
        for edit in range(1, edits + 1):
            text = model(4, edit)
            client.type(URI, text.replace("drawn = ", "drawn = = ", 1) if edit % 7 == 0 else text)
            await (client.last(URI) if edit % 10 == 0 else client.first(URI))
            if edit % max(edits // 10, 10) == 0:
                print(f"after {edit} edits: {status(client, 'VmRSS') / 1024:.1f} MB, {status(client, 'Threads')} threads")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 10_000))
