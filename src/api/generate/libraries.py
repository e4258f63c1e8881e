"""Writes the entry points and faces of cuBLAS, cuBLASLt and cuSOLVER. api/math/call.h describes the
functions that serve them.

Usage: libraries.py TOOLKIT CXX_COMPILER API_FOLDER OUTPUT_FOLDER
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from library_headers import Prototype, read_prototypes
from output import function_table, row_of, table, write_changed

SONAMES = {"cublasLt": "libcublasLt.so.13", "cublas": "libcublas.so.13", "cusolver": "libcusolver.so.12"}
# Heddle provides none of their functions, but programs that use them must link.
OTHER_HEADERS = ("cublas.h", "cublasXt.h", "cusolverSp.h", "cusolverSp_LOWLEVEL_PREVIEW.h", "cusolverRf.h")
DEFINITION = re.compile(r"^(\w[\w *]*[ *](cu(?:blas|solver)\w+)\([^;{}]*\))\s*\{", re.MULTILINE)
TYPES = {
    "S": "CUDA_R_32F",
    "D": "CUDA_R_64F",
    "C": "CUDA_C_32F",
    "Z": "CUDA_C_64F",
    "H": "CUDA_R_16F",
    "T": "CUDA_R_16BF",
}

# How a symbol names its family and its types, as a pattern and what it becomes. The first match counts.
FAMILIES = [
    (r"cublas([HT])S([HST])(gemv\w+)", r"cublas_\3 \1 \2"),
    (r"cublas(.)(gemv\w*Batched)", r"cublas_\2 \1 \1"),
    (r"cublas[ISD]([sdcz])(amax|amin|nrm2|asum)", r"cublas_\2 \1"),
    (r"cublas([CZ])[sd](scal|rot)", r"cublas_real_\2 \1"),
    (r"cublas(.)(dot|ger)u", r"cublas_\2 \1"),
    (r"cublas(.)h([bp]\w+)", r"cublas_s\2 \1"),
    (r"cublas(.)gemm3m(\w*)", r"cublas_gemm\2 \1"),
    (r"cusolverDn([SDCZ])[A-Z](ge\w+)", r"cusolverDn_\2 \1"),
    (r"cusolverDn([CZ])un(\w+)", r"cusolverDn_or\2 \1"),
    (r"cusolverDn([CZ])he(\w+)", r"cusolverDn_sy\2 \1"),
    (r"(cublas|cusolverDn)([SDCZH])([a-z]\w+)", r"\1_\3 \2"),
]


def library_of(name: str) -> str:
    return next(prefix for prefix in SONAMES if name.startswith(prefix))


def other_names(toolkit: Path) -> set[str]:
    """Also what NVIDIA's own files export, where the toolkit has them: the linker looks for that in ours."""
    names: set[str] = set()
    for header in OTHER_HEADERS:
        text = (toolkit / "include" / header).read_text(encoding="latin-1")
        names.update(re.findall(r"(?:CUBLASWINAPI|CUSOLVERAPI)\s+(cu\w+)\s*\(", text))
    for prefix, soname in SONAMES.items():
        for path in sorted(toolkit.glob(f"lib*/{soname}"))[:1]:
            symbols = subprocess.run(["nm", "-D", path], check=True, stdout=subprocess.PIPE, text=True).stdout
            names.update(re.findall(rf" T ({prefix}\w+)@", symbols))
    return names


@dataclass
class Library:
    prototypes: dict[str, Prototype]
    definitions: dict[str, str]  # the declaration of each function that src/api defines, by name

    def call(self, name: str) -> str | None:
        """What serves a symbol, if anything does."""
        if name not in self.prototypes:
            return None
        arguments = self.prototypes[name].arguments
        stem = name.removesuffix("_64")
        if stem in self.definitions:
            return f"math::{stem}({', '.join(arguments)})"
        if stem.endswith("_bufferSize"):
            return size_query(arguments) if self.call(stem.removesuffix("_bufferSize")) else None
        for pattern, template in FAMILIES:
            if found := re.fullmatch(pattern, stem.removesuffix("_v2")):
                family, *letters = found.expand(template).split()
                types = [TYPES[letter.upper()] for letter in letters]
                return (
                    f"math::{family}({', '.join(types + arguments)})" if family in self.definitions else None
                )
        return None


def size_query(arguments: list[str]) -> str:
    """All of cuSOLVER's queries are one function, which needs only the matrix's size and where to answer."""
    answers = [name for name in arguments if re.match("lwork|workspaceInBytes", name, re.IGNORECASE)]
    return f"answer_size_query(handle, {'m' if 'm' in arguments else 'n'}, n, {', '.join(answers)})"


def entry(index: int, prototype: Prototype, call: str | None) -> str:
    scope = f"LibraryScope scope({index});"
    if call is None:
        return f"static int enter{index}() {{ {scope} return scope.report_missing(); }}"
    if not prototype.result.endswith("Status_t"):
        return f"static {prototype.result} enter{index}({prototype.declared}) {{ {scope} return {call}; }}"
    body = f"try {{ {call}; return 0; }} catch (const std::exception&) {{ return scope.report_exception(); }}"
    return f"static int enter{index}({prototype.declared}) {{ {scope} {body} }}"


def entries(library: Library, functions: list[Prototype]) -> list[str]:
    headers = ("<cublasLt.h>", '"api/cusolver/handle.h"', '"api/math/entry.h"')
    calls = [library.call(function.name) for function in functions]
    if unused := [name for name in library.definitions if not any(f":{name}(" in (c or "") for c in calls)]:
        sys.exit(f"the toolkit's headers declare nothing that {', '.join(unused)} would serve")
    rows = [
        f'{{{{"{f.name}", true, false, (void*)enter{index}}}, "{" ".join(f.arguments).lower()}"}},'
        for index, f in enumerate(functions)
    ]
    return [
        *(f"#include {header}" for header in headers),
        "namespace heddle::api::math {",
        *(f"{declaration};" for declaration in library.definitions.values()),
        *(entry(index, function, calls[index]) for index, function in enumerate(functions)),
        *table("LibraryEntryPoint", "library_entry_points", rows),
        "}",
    ]


def face(functions: list[Prototype]) -> list[str]:
    lines = ["#include <cublasLt.h>", "#include <cusolverDn.h>", '#include "api/face/face.h"']
    lines += [f"typedef struct {name} {name};" for name in ("__half", "__nv_bfloat16")]
    return lines + [
        f"FORWARD({f.result}, {f.name}, ({f.declared}), ({', '.join(f.arguments)}))" for f in functions
    ]


def main() -> None:
    root, compiler, folder, output = sys.argv[1:]
    sources = sorted(path for prefix in SONAMES for path in Path(folder, prefix.lower()).glob("*.cpp"))
    found = (each for path in sources for each in DEFINITION.findall(path.read_text(encoding="utf-8")))
    library = Library(read_prototypes(Path(root), compiler), {name: text for text, name in found})
    names = sorted(library.prototypes.keys() | other_names(Path(root)))
    # A missing function ignores its arguments.
    functions = [library.prototypes[name] if library.call(name) else Prototype(name) for name in names]
    rows = [row_of(SONAMES[library_of(name)], name, bool(library.call(name))) for name in names]
    files = {
        "library_entries.cpp": entries(library, functions),
        "library_table.cpp": function_table("library_functions", rows),
    }
    for prefix, soname in SONAMES.items():
        files[f"{prefix}.c"] = face(
            [function for function in functions if library_of(function.name) == prefix]
        )
        files[f"{prefix}.map"] = [f"{soname} {{ global: {prefix}*; local: *; }};"]
    write_changed(Path(output), files)


if __name__ == "__main__":
    main()
