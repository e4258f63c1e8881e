"""Builds many CUDA programs into one, since most of nvcc's time goes on the headers that they share.

Each keeps its file's name and lines, and lives in a namespace of its own. The first argument chooses one.
"""

import re
import subprocess
from pathlib import Path

INCLUDE = re.compile(r'^#include ([<"])(.*)[>"]$', re.MULTILINE)

MAIN = """
#line 1 "bundle.cu"
static int start(int (*run)(), int, char**) { return run(); }
static int start(int (*run)(int, char**), int argc, char** argv) { return run(argc, argv); }
int main(int argc, char** argv) {
CHOICES
  return 99;
}
"""


def bundle(nvcc, programs, folder, flags=()):
    """`programs` maps a name to a source file and whether BUG is defined. A file must end with its main."""
    includes, bodies, choices = {"#include <cstring>": None}, [], []
    for name, (source, has_bug) in programs.items():
        text = source.read_text()
        for bracket, header in INCLUDE.findall(text):
            path = f"<{header}>" if bracket == "<" else f'"{source.parent / header}"'
            includes[f"#include {path}"] = None
        text = INCLUDE.sub("", text).replace("int main(", "int run(").rstrip().removesuffix("}")
        bug = "#define BUG" if has_bug else "#undef BUG"
        bodies.append(f'{bug}\nnamespace in_{name} {{\n#line 1 "{source}"\n{text} return 0; }} }}')
        choices.append(f'if (!strcmp(argv[1], "{name}")) return start(in_{name}::run, argc - 1, argv + 1);')
    source, program = Path(folder) / "bundle.cu", Path(folder) / "bundle"
    source.write_text("\n".join([*includes, *bodies, MAIN.replace("CHOICES", "\n".join(choices))]))
    target = ["-arch=compute_90", "-code=compute_90", "-cudart=shared", "-lineinfo"]
    subprocess.run([nvcc, "-std=c++17", "-w", *target, *flags, source, "-o", program], check=True)
    return program
