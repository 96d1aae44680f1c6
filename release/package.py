#!/usr/bin/env python3
"""Packs a built lustrate into a release archive, and tries the binary that is in it.

    release/package.py target/release/lustrate

The binary must run on this machine. The archive and its SHA-256 go to `target/dist`.
"""
import argparse
import hashlib
import json
import shutil
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
COPIED = ["README.md", "LICENSE-APACHE", "LICENSE-MIT", "docs", "examples", "schemas"]
# The name under which each shell looks for its completions.
COMPLETIONS = {
    "bash": "lustrate.bash",
    "zsh": "_lustrate",
    "fish": "lustrate.fish",
    "powershell": "_lustrate.ps1",
    "elvish": "lustrate.elv",
}
LICENCE_FILES = ("licen", "copying", "copyright", "notice", "unlicense")
RULE = "\n" + "=" * 79 + "\n"


def output(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def linked_crates(target: str) -> list[dict[str, Any]]:
    """The metadata of the other crates whose code is in the binary."""
    tree = output("cargo", "tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none", f"--target={target}")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = json.loads(output("cargo", "metadata", "--locked", "--format-version=1", f"--filter-platform={target}"))
    return [own for own in metadata["packages"] if own["source"] and (own["name"], f"v{own['version']}") in linked]


def notices(target: str, further: list[Path]) -> str:
    """A list of the crates, and then each licence text once, with the crates that ship it."""
    listing = ["lustrate contains Rust's standard library (MIT OR Apache-2.0) and these crates:\n"]
    holders: dict[str, list[str]] = defaultdict(list)
    for crate in linked_crates(target):
        name = f"{crate['name']} {crate['version']}"
        listing.append(f"{name}: {crate['license']}; {crate['repository'] or 'no repository stated'}")
        folder = Path(crate["manifest_path"]).parent
        files = [path for path in sorted(folder.iterdir()) if path.is_file() and path.name.lower().startswith(LICENCE_FILES)]
        if not files:
            listing.append(f"    It ships no licence text. Its authors: {', '.join(crate['authors']) or 'not stated'}")
        for path in files:
            holders[path.read_text("utf-8").strip()].append(name)
    for path in further:
        holders[path.read_text("utf-8").strip()].append("The system's C library")
    return RULE.join(["\n".join(listing), *(f"{', '.join(names)}\n\n{text}" for text, names in holders.items())]) + "\n"


def lay_out(binary: Path, target: str, further: list[Path], folder: Path) -> None:
    (folder / "completions").mkdir(parents=True)
    shutil.copy(binary, folder / f"lustrate{binary.suffix}")
    for name in COPIED:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("*.py", "__pycache__"))
        else:
            shutil.copy(ROOT / name, folder)
    for shell, name in COMPLETIONS.items():
        (folder / "completions" / name).write_text(output(binary, "completions", shell), "utf-8")
    output("cargo", "run", "--quiet", "--locked", "--example=man", "--", folder / "man")
    (folder / "THIRD-PARTY-NOTICES.txt").write_text(notices(target, further), "utf-8")


def try_out(archive: Path, name: str, program: str) -> None:
    """Proves an example with the unpacked binary, and has it verify the certificate."""
    with tempfile.TemporaryDirectory() as scratch:
        shutil.unpack_archive(archive, scratch)
        home = Path(scratch, name)
        model, proof = home / "examples" / "thermostat.lus", home / "proof"
        print(output(home / program, "check", model, "--certificate", proof), end="")
        print(output(home / program, "verify", proof, model), end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=lambda text: Path(text).resolve())
    parser.add_argument("--target", help="what it was built for [default: this machine]")
    parser.add_argument("--libc-notice", type=Path, action="append", default=[], help="a licence file of a C library that is linked in")
    arguments = parser.parse_args()
    binary = arguments.binary
    target = arguments.target or output("rustc", "--print=host-tuple").strip()
    name = f"lustrate-{output(binary, '--version').split()[1]}-{target}"
    with tempfile.TemporaryDirectory() as scratch:
        lay_out(binary, target, arguments.libc_notice, Path(scratch, name))
        kind = "zip" if "windows" in target else "gztar"
        archive = Path(shutil.make_archive(str(ROOT / "target" / "dist" / name), kind, scratch, name))
    try_out(archive, name, f"lustrate{binary.suffix}")
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    Path(f"{archive}.sha256").write_bytes(f"{digest}  {archive.name}\n".encode())
    print(archive)


if __name__ == "__main__":
    main()
