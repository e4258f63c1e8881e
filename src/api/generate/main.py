"""Writes the sources that follow from the toolkit's headers and from the functions that src/api defines.

Usage: main.py TOOLKIT C_COMPILER API_FOLDER OUTPUT_FOLDER
"""

import json
import re
import sys
from pathlib import Path

from output import function_table, row_of, table, write_changed
from toolkit import Function, Toolkit

DEFINITION = re.compile(r"^\w[\w *]*[ *]((?:__cuda|cuda|cu)[A-Z]\w*)\([^;{}]*\)\s*\{", re.MULTILINE)
REVISION = re.compile(r"_v\d$")
STATUS_TYPES = ("CUresult", "cudaError_t")

# Their status is an answer: it is returned, and does not become the thread's last error.
ANSWERS = {
    "cuStreamQuery",
    "cuEventQuery",
    "cudaStreamQuery",
    "cudaEventQuery",
    "cudaGetLastError",
    "cudaPeekAtLastError",
}


def find_definitions(toolkit: Toolkit, folder: Path) -> dict[str, str]:
    """For each symbol that works, the name of the function in heddle::api that does its work."""
    written = {
        name
        for path in folder.rglob("*.cpp")
        for name in DEFINITION.findall(path.read_text(encoding="utf-8"))
    }
    # A first revision has no suffix, and a macro hides its name, so it is written as NAME_v1.
    direct = {
        toolkit.macros.get(name, name).removesuffix("_v1"): toolkit.macros.get(name, name) for name in written
    }
    if unknown := direct.keys() - toolkit.functions.keys():
        sys.exit(f"the toolkit's headers do not declare {', '.join(sorted(unknown))}")
    definitions = {}
    for function in toolkit.functions.values():
        # An older revision with the same parameters is served by a newer one.
        later = [f"{REVISION.sub('', function.base)}_v{revision}" for revision in range(2, 6)]
        for symbol in [function.base, *(name for name in later if name > function.base)]:
            if symbol in direct and toolkit.functions[symbol].types == function.types:
                definitions[function.name] = direct[symbol]
                break
    return definitions


def throws_status(function: Function) -> bool:
    return function.result in STATUS_TYPES and function.base not in ANSWERS


def declaration(function: Function, name: str) -> str:
    return f"{'void' if throws_status(function) else function.result} {name}({function.parameters});"


def declarations(toolkit: Toolkit) -> list[str]:
    current = [declaration(f, f.name) for f in toolkit.functions.values() if f.is_current]
    return ["#pragma once", '#include "api/abi.h"', "namespace heddle::api {", *current, "}"]


def entries(toolkit: Toolkit, definitions: dict[str, str]) -> list[str]:
    lines = ['#include "api/entry.h"', '#include "api/functions.h"', "namespace heddle::api {"]
    rows = []
    for index, function in enumerate(toolkit.functions.values()):
        entry = f"entry_points()[{index}]"
        if name := definitions.get(function.name):
            guard = "status_of" if throws_status(function) else "result_of"
            body = f"{guard}<{function.result}>({entry}, [&] {{ return api::{name}({function.arguments}); }})"
            lines.append(declaration(function, name))
            lines.append(f"static {function.result} enter{index}({function.parameters}) {{ return {body}; }}")
        else:
            lines.append(f"static int enter{index}() {{ return enter_missing({entry}); }}")
        flags = json.dumps([function.is_runtime, function.name != function.base])[1:-1]
        rows.append(f'{{"{function.name}", {flags}, (void*)enter{index}}},')
    versions = [row_of(*row) for row in toolkit.versions()]
    return [
        *lines,
        *table("EntryPoint", "entry_points", rows),
        *table("Revision", "revisions", versions),
        "}",
    ]


def statuses(toolkit: Toolkit) -> list[str]:
    lines = ['#include "api/status.h"', "namespace heddle::api {"]
    for name, enumeration in (("driver_statuses", "cudaError_enum"), ("runtime_statuses", "cudaError")):
        names = toolkit.statuses(enumeration)
        rows = zip(names, names.values(), toolkit.descriptions(list(names)), strict=True)
        lines += table("Status", name, [row_of(*row) for row in rows])
    return [*lines, "}"]


def face(functions: list[Function], definitions: dict[str, str]) -> list[str]:
    lines = ['#include "api/abi.h"', '#include "api/face/face.h"']
    for function in functions:
        # A missing function ignores its arguments, so it needs no types that only other headers have.
        shape = function if function.name in definitions else Function(function.name)
        lines.append(f"FORWARD({shape.result}, {shape.name}, ({shape.parameters}), ({shape.arguments}))")
    return lines


def coverage(toolkit: Toolkit, definitions: dict[str, str]) -> list[str]:
    rows = [
        row_of("libcudart.so.13" if f.is_runtime else "libcuda.so.1", f.name, f.name in definitions)
        for f in toolkit.functions.values()
    ]
    return function_table("platform_functions", rows)


def main() -> None:
    root, compiler, folder, output = sys.argv[1:]
    toolkit = Toolkit(Path(root), compiler, Path(folder, "abi.h"))
    definitions = find_definitions(toolkit, Path(folder))
    functions = toolkit.functions.values()
    files = {
        "api/functions.h": declarations(toolkit),
        "entries.cpp": entries(toolkit, definitions),
        "statuses.cpp": statuses(toolkit),
        "table.cpp": coverage(toolkit, definitions),
        "cuda.c": face([f for f in functions if not f.is_runtime], definitions),
        "cudart.c": face([f for f in functions if f.is_runtime], definitions),
    }
    write_changed(Path(output), files)


if __name__ == "__main__":
    main()
