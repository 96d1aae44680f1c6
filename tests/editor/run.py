#!/usr/bin/env python3
"""Tests `lustrate lsp` as an editor uses it. Needs `pip install pygls`.

    tests/editor/run.py target/debug/lustrate
"""

import asyncio
import random
import sys
import tempfile
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from session import Session, session

TANK = """\
const capacity = 10;
type Reading = struct { litres: int; is_fresh: bool };

node limit(x: int) returns (y: int);
let y = if x > 2 then 2 else if x < 0 then 0 else x; tel

node tank(tap: int; c: bool) returns (level: int; pump: bool);
var reading: Reading; slow: int when c;
let
  pump = true -> pre level < capacity;
  (* 🛢 *) level = 0 -> pre level + (if pump then 3 else 0) - limit(tap);
  reading = Reading { litres = level; is_fresh = true };
  slow = level when c;
  check "no overflow" reading.litres <= capacity;
  check "never negative" level >= 0;
tel
"""
# No engine decides this within a test's time.
ENDLESS = """\
node cubes(x, y, z: int) returns ();
let check "hard" x * x * x + y * y * y + z * z * z <> 114; tel
"""


def place(text: str, marked: str) -> types.Position:
    """Where the `|` of `marked` is, in the first place of `text` that reads so."""
    before = text[: text.index(marked.replace("|", "")) + marked.index("|")]
    return types.Position(before.count("\n"), len(before.split("\n")[-1].encode("utf-16-le")) // 2)


def at(uri: str, text: str, marked: str) -> dict:
    return {"text_document": types.TextDocumentIdentifier(uri), "position": place(text, marked)}


def verdicts(diagnostics: list[types.Diagnostic]) -> dict[int, str]:
    return {own.range.start.line + 1: own.code for own in diagnostics if own.code}


def edited(text: str, edits: list[types.TextEdit]) -> str:
    lines = [line.encode("utf-16-le") for line in text.split("\n")]
    for edit in sorted(edits, key=lambda own: own.range.start, reverse=True):
        start, end = edit.range.start, edit.range.end
        line = lines[start.line]
        lines[start.line] = line[: 2 * start.character] + edit.new_text.encode("utf-16-le") + line[2 * end.character :]
    return "\n".join(line.decode("utf-16-le") for line in lines)


async def hover(client: Session, uri: str, text: str, marked: str) -> str:
    return (await client.text_document_hover_async(types.HoverParams(**at(uri, text, marked)))).contents.value


async def hints(client: Session, uri: str) -> list[types.InlayHint]:
    whole = types.Range(types.Position(0, 0), types.Position(10_000, 0))
    return await client.text_document_inlay_hint_async(types.InlayHintParams(types.TextDocumentIdentifier(uri), whole))


async def test_all_errors_come_at_once(client: Session, uri: str, _: Path) -> None:
    text = TANK.replace("limit(tap)", "limit(tip)").replace("x > 2", "x > true").replace("= level when c", "= ")
    client.type(uri, text.replace("\n", "\r\n"))
    errors = await client.first(uri)
    assert [own.range.start.line + 1 for own in errors] == [5, 11, 13], errors
    assert errors[1].range == types.Range(place(text, "|tip"), place(text, "tip|")), errors[1]


async def test_verdicts_and_values_follow_the_text(client: Session, uri: str, _: Path) -> None:
    client.type(uri, TANK)
    found = await client.last(uri)
    assert verdicts(found) == {14: "falsifiable", 15: "valid"}, found
    assert "rests on tap" in found[0].message and client.refreshes > 0, found
    shown = {(own.position.line, own.position.character): own.label for own in await hints(client, uri)}
    after = place(TANK, "level| = 0")
    values = shown[after.line, after.character].strip("[]").split()
    assert values[0] == "0" and int(values[-1]) > 10, shown
    assert "output level" in await hover(client, uri, TANK, 'ch|eck "no over')

    client.type(uri, TANK.replace("pre level <", "pre level + 3 <="))
    assert verdicts(await client.last(uri)) == {14: "valid", 15: "valid"}
    assert [own.label for own in await hints(client, uri)] == ["valid", "valid"]


async def test_an_edit_cancels_the_check(client: Session, uri: str, _: Path) -> None:
    client.type(uri, ENDLESS.replace("let", "let check x < x + 1;\n"))
    while not any(map(verdicts, client.published[uri])):
        await client.wait()
    assert verdicts(client.published[uri][-1]) == {2: "valid"} and not client.is_checked[uri]
    client.type(uri, ENDLESS.replace("114", "3"))
    assert verdicts(await client.last(uri)) == {2: "falsifiable"}


async def test_hover_gives_type_clock_and_range(client: Session, uri: str, _: Path) -> None:
    client.type(uri, TANK)
    await client.last(uri)
    said = await hover(client, uri, TANK, "let |y =")
    assert "output y: int" in said and "clock: base" in said and "0 <= y and y <= 2" in said, said
    assert "clock: when c" in await hover(client, uri, TANK, "sl|ow = ")
    assert "const capacity = 10" in await hover(client, uri, TANK, "< capa|city")
    assert "node limit(x: int) returns (y: int)" in await hover(client, uri, TANK, "- |limit")


async def test_names_are_found_beside_an_error(client: Session, uri: str, _: Path) -> None:
    text = TANK.replace("slow = level when c;", "slow = reading.;")
    client.type(uri, text)
    found = await client.text_document_definition_async(types.DefinitionParams(**at(uri, text, "reading.lit|res")))
    assert found.range.start == place(text, "{ |litres: int"), found
    context = types.ReferenceContext(include_declaration=False)
    uses = await client.text_document_references_async(types.ReferenceParams(context, **at(uri, text, "const |capacity")))
    assert [own.range.start.line + 1 for own in uses] == [10, 14], uses
    symbols = await client.text_document_document_symbol_async(types.DocumentSymbolParams(types.TextDocumentIdentifier(uri)))
    assert [own.name for own in symbols] == ["capacity", "Reading", "limit", "tank"]
    assert [own.name for own in symbols[3].children] == ["tap", "c", "level", "pump", "reading", "slow"]

    async def offered(marked: str) -> set[str]:
        return {own.label for own in await client.text_document_completion_async(types.CompletionParams(**at(uri, text, marked)))}

    assert await offered("reading.|;") == {"litres", "is_fresh"}
    names = await offered("slow = |")
    assert {"level", "limit", "capacity", "pre"} <= names and "y" not in names, names


async def test_renaming_keeps_the_meaning(client: Session, uri: str, _: Path) -> None:
    client.type(uri, TANK)
    for marked, old in [("pre le|vel", "level"), ("{ lit|res =", "litres"), ("= Read|ing {", "Reading")]:
        edit = await client.text_document_rename_async(types.RenameParams(new_name="fresh", **at(uri, TANK, marked)))
        assert edited(TANK, edit.changes[uri]) == TANK.replace(old, "fresh"), edit
    for name in ["pump", "capacity", "pre", "a b", "1st", ""]:
        try:
            await client.text_document_rename_async(types.RenameParams(new_name=name, **at(uri, TANK, "pre le|vel")))
        except JsonRpcException:
            continue
        raise AssertionError(f"`level` became `{name}`")


async def test_an_open_file_counts_where_it_is_included(client: Session, uri: str, folder: Path) -> None:
    library = folder / "my parts.lus"
    library.write_text("const top = 5;\n")
    text = 'include "my parts.lus"\nnode n() returns (); let check top < 9; tel\n'
    client.type(uri, text)
    assert verdicts(await client.last(uri)) == {2: "valid"}
    found = await client.text_document_definition_async(types.DefinitionParams(**at(uri, text, "check t|op")))
    assert found.uri == library.resolve().as_uri(), found

    client.forget(uri)
    client.type(found.uri, "const top = 50;\n")
    assert verdicts(await client.last(uri)) == {2: "falsifiable"}
    edit = await client.text_document_rename_async(types.RenameParams(new_name="peak", **at(found.uri, "const top", "t|op")))
    assert edited(text, edit.changes[uri]) == text.replace("top", "peak") and found.uri in edit.changes

    client.forget(uri)
    client.type(found.uri, "const top = ;\n")
    errors = await client.last(uri)
    assert errors[0].range.start.line == 0 and "my parts.lus:1:13" in errors[0].message, errors


async def test_it_survives_any_text(client: Session, uri: str, _: Path) -> None:
    dice = random.Random(1)
    pieces = ["(", ")", "(*", '"', "\0", "é", "🛢", "\r", "\ufeff", "tel", "node", "--%PROPERTY", ".", "^9999", "::", "when"]
    texts = ["", "\n", "(" * 50_000, "node n() returns (); let check " + "not " * 20_000 + "true; tel"]
    for _round in range(150):
        start = dice.randrange(len(TANK))
        texts.append(TANK[:start] + dice.choice(pieces + [""] * 5) + TANK[start + dice.choice([0, 1, 5, 40, 999]) :])
    document = types.TextDocumentIdentifier(uri)
    for text in texts:
        client.type(uri, text)
        assert all("internal error" not in own.message for own in await client.first(uri)), text
        position = types.Position(dice.randrange(20), dice.randrange(80))
        await client.text_document_hover_async(types.HoverParams(document, position))
        await client.text_document_completion_async(types.CompletionParams(document, position))
        await client.text_document_document_symbol_async(types.DocumentSymbolParams(document))
        await hints(client, uri)
    client.type(uri, TANK)
    assert verdicts(await client.last(uri)) == {14: "falsifiable", 15: "valid"}


async def main(program: str) -> None:
    for name, test in [own for own in globals().items() if own[0].startswith("test_")]:
        with tempfile.TemporaryDirectory() as folder:
            async with session(program, "--timeout=0") as client:
                await test(client, (Path(folder) / "a model.lus").as_uri(), Path(folder))
        print("ok", name)

    async with session(program, "--timeout=0.3") as client:
        client.type("untitled:1", ENDLESS)
        found = await client.last("untitled:1")
        assert verdicts(found) == {2: "unknown"} and found[0].severity == types.DiagnosticSeverity.Warning, found
    print("ok a property that outlasts the time-out is unknown")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
