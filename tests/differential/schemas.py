#!/usr/bin/env python3
"""Validates what `lustrate kind2` prints against Kind 2's published JSON and XML schemas.

    schemas.py LUSTRATE SCHEMAS FOLDER [FLAG...]

SCHEMAS is the folder `schemas` of Kind 2's sources. Every model under FOLDER is run with the FLAGs,
in both formats. Needs the Python package `jsonschema` and the program `xmllint`.
"""
import json
import subprocess
import sys
from pathlib import Path

from jsonschema import Draft7Validator


def json_fault(output: bytes, schema: dict) -> str | None:
    """Each object is held to the definition that its type names, which gives the better message."""
    for found in json.loads(output):
        own = {**schema, "anyOf": [{"$ref": f"#/definitions/{found['objectType']}"}]}
        if found["objectType"] not in schema["definitions"]:
            return f"no object is of type {found['objectType']}"
        for error in Draft7Validator(own).iter_errors(found):
            return error.context[0].message[:200]
    return None


def xml_fault(output: bytes, schema: Path) -> str | None:
    command = ["xmllint", "--noout", "--huge", "--schema", str(schema), "-"]
    result = subprocess.run(command, input=output, capture_output=True)
    return result.stderr.decode().splitlines()[0] if result.returncode else None


def main(lustrate: str, schemas: str, folder: str, *flags: str) -> int:
    schema = json.loads(Path(schemas, "kind2-output.json").read_text())
    models, faults = sorted(Path(folder).rglob("*.lus")), 0
    for model in models:
        command = [lustrate, "kind2", *flags, str(model)]
        as_json, as_xml = (subprocess.run([*command, f], capture_output=True).stdout for f in ("-json", "-xml"))
        for fault in json_fault(as_json, schema), xml_fault(as_xml, Path(schemas, "kind2-output.xsd")):
            if fault:
                print(f"{model}: {fault}", flush=True)
                faults += 1
    print(f"{len(models)} models, {faults} faults")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 3 else __doc__)
