#!/usr/bin/env python3
"""Fetches the public suites behind the manual's figures, each at its commit. Needs git.

    benches/fetch.py                 every suite, into target/suites
    benches/fetch.py fmcad08         one of them
    cargo bench --bench suite -- target/suites/fmcad08

Each suite is a file in `benches/suites`: a comment, a line with a repository and a commit, and then
the files and folders to take. The models belong to their authors, and stay out of version control.
"""
import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SUITES = {path.stem: path for path in sorted(HERE.glob("suites/*.txt"))}


def fetch(listing: Path, base: str, folder: Path) -> None:
    """Replaces `folder` by the suite, once all of it has arrived."""
    source, *paths = (line for line in listing.read_text().splitlines() if not line.startswith("#"))
    repository, commit = source.split()
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        models = Path(scratch, "models")
        models.mkdir()

        def git(*words: str, lines: str = "") -> None:
            place = [f"--git-dir={scratch}/git", f"--work-tree={models}", "-c", "core.autocrlf=false"]
            subprocess.run(["git", *place, *words], input=lines, text=True, cwd=models, check=True)

        # Only the listed files are transferred: a whole repository may be very large.
        git("init", "--quiet")
        git("remote", "add", "origin", f"{base}/{repository}")
        git("fetch", "--quiet", "--depth=1", "--filter=blob:none", "origin", commit)
        git("sparse-checkout", "set", "--no-cone", "--stdin", lines="".join(f"/{path}\n" for path in paths))
        git("checkout", "--quiet", commit)
        if missing := [path for path in paths if not (models / path).exists()]:
            sys.exit(f"error: {missing[0]} has not arrived from {repository}")
        if folder.exists():
            shutil.rmtree(folder)
        models.rename(folder)
    count = sum(path.is_file() for path in folder.rglob("*"))
    print(f"{folder}: {count} files from {repository} at {commit[:12]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}")
    parser.add_argument("--base", default="https://github.com", help="where the repositories are, such as a mirror")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"there is no suite {min(unknown)}")
    home = HERE.parent / "target" / "suites"
    home.mkdir(parents=True, exist_ok=True)
    for name in arguments.suites or SUITES:
        try:
            fetch(SUITES[name], arguments.base.rstrip("/"), home / name)
        except subprocess.CalledProcessError:
            parser.exit(1, f"error: git could not fetch {name}\n")


if __name__ == "__main__":
    main()
