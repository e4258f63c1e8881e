"""Expands the tables of calls into trials."""

import itertools
import re
from dataclasses import dataclass

from arguments import SIZES
from calls import BLAS, ENUMERATIONS, LEFT_OUT, SOLVER
from matmul import MATMUL
from settings import SEQUENCES

INTEGERS = ("int", "int64_t", "cusolver_int_t")


@dataclass(frozen=True)
class Trial:
    function: str
    common: str
    own: str

    @property
    def settings(self):
        pairs = (word.split("=") for word in f"{self.common} {self.own}".split())
        return {key: parse(value) for key, value in pairs}


def parse(text):
    if re.fullmatch(r"-?\d+(\.\d+)?", text):
        return float(text) if "." in text else int(text)
    return text


def expand(variant):
    pairs = (word.split("=") for word in variant.split())
    choices = [[f"{key}={value}" for value in values.split("|")] for key, values in pairs]
    return [" ".join(words) for words in itertools.product(*choices)]


def enumerations(prototype):
    listed = ((name, ENUMERATIONS[kind]) for kind, name in prototype.parameters if kind in ENUMERATIONS)
    return " ".join(f"{name.lower()}={'|'.join(map(str, values))}" for name, values in listed)


def bad_values(prototype):
    for kind, name in prototype.parameters:
        key = name.lower()
        if key in SIZES:
            yield f"{key}=0"
        elif kind in ENUMERATIONS:
            yield f"{key}={'2|9' if kind == 'cublasFillMode_t' else 9}"
        elif kind == "signed char":
            yield f"{key}=X"
        elif kind in INTEGERS and key.startswith("ld"):
            yield f"{key}=2|3|4"
        elif kind in INTEGERS and not key.startswith("stride") and key not in ("k1", "k2"):
            yield f"{key}=-1|0"
        elif key in ("handle", "result"):
            yield f"{name}=null"
    if "lda" in prototype.arguments and "n" in prototype.arguments:
        yield "n=0 lda=0"


def family(prototypes, prefix, row):
    """The first function meets everything. Its kin in other precisions need less, as they share its code."""
    names, common, *variants = row
    expression = re.sub(r"(?<![\w)\]])\?|(?<=^\?)\?", "[SDCZ]", names.replace("??", "?[A-Z]"))
    seen = set()
    for name, prototype in prototypes.items():
        if not re.fullmatch(f"{prefix}({expression})(_v2)?(_64)?", name):
            continue
        routine = re.sub(r"^(I[sdcz]|Sc(?=nrm|asum)|Dz|[A-Z]{1,3})(?=[a-z])", "", name.removeprefix(prefix))
        kin = (routine if "?" in names or "[s" in names else name, "Complex" in prototype.declared)
        own = ["", *(["n=-1"] if "n" in prototype.arguments else [])]
        if not name.endswith("_64") and kin not in seen:
            own += [enumerations(prototype), *variants]
            if (kin[0], False) not in seen:
                own += ["capture=1", *bad_values(prototype)]
            seen.add(kin)
        for settings in dict.fromkeys(itertools.chain.from_iterable(map(expand, own))):
            yield Trial(name, common, settings)


def all_trials(prototypes):
    left_out = re.compile("|".join(itertools.chain(*LEFT_OUT.values())))
    for prefix, table in (("cublas", BLAS), ("cusolverDn", SOLVER)):
        for row in table:
            found = list(family(prototypes, prefix, row))
            assert found, f"no function is named {row[0]}"
            yield from (trial for trial in found if not left_out.search(f"{trial.function} {trial.own}"))
    for name, variants in MATMUL.items():
        for settings in dict.fromkeys(itertools.chain.from_iterable(map(expand, variants))):
            yield Trial(name, "", settings)
    for name in SEQUENCES:
        yield Trial("settings", "", f"of={name}")
