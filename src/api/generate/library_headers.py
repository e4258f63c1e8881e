"""Reads the toolkit's headers for the functions of cuBLAS, cuBLASLt and cuSOLVER."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

HEADERS = ("cublas_v2.h", "cublasLt.h", "cusolverDn.h")
PROTOTYPE = re.compile(
    r"(cublasStatus_t|cusolverStatus_t|const char ?\*|size_t|unsigned|void)"
    r"\s*\b(cu(?:blas|solver)\w+)\s*\(([^;{}()]*)\)\s*;"
)


@dataclass(frozen=True)
class Prototype:
    name: str
    result: str = "int"
    parameters: tuple[tuple[str, str], ...] = ()  # each one's type and name

    @property
    def declared(self) -> str:
        return ", ".join(f"{kind} {name}" for kind, name in self.parameters) or "void"

    @property
    def arguments(self) -> list[str]:
        return [name for _, name in self.parameters]


def split_parameters(text: str) -> tuple[tuple[str, str], ...]:
    found = re.findall(r"([^,]+?)\b(\w+)\s*(\[\])?\s*(?:,|$)", text.strip())
    return tuple((" ".join(kind.split()) + ("*" if array else ""), name) for kind, name, array in found)


def read_prototypes(toolkit: Path, compiler: str) -> dict[str, Prototype]:
    """As C++, since C is not shown the functions on half precision."""
    text = subprocess.run(
        [compiler, "-E", "-w", "-P", "-x", "c++", f"-I{toolkit}/include", "-"],
        input="".join(f"#include <{header}>\n" for header in HEADERS),
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    ).stdout
    return {
        name: Prototype(name, result, split_parameters(parameters))
        for result, name, parameters in PROTOTYPE.findall(text)
    }
