"""The element types of the libraries, as bytes, and the inputs that every trial starts from."""

import functools
import math
import struct
from dataclasses import dataclass

LEADING = 8  # of every matrix, unless a trial says otherwise
LENGTH = 1024  # of every array


@dataclass(frozen=True)
class Type:
    code: int  # its cudaDataType
    format: str  # of struct, for one part
    parts: int = 1
    fraction_bits: int = 10  # of the inputs

    @property
    def size(self):
        return struct.calcsize(self.format) * self.parts

    @property
    def is_integer(self):
        return self.fraction_bits == 0

    def pack(self, values):
        parts = [part for value in values for part in (value.real, value.imag)[: self.parts]]
        if self.code in SMALL_FLOATS:
            parts = [small_codes(self.code)[part] for part in parts]
        elif self.is_integer:
            parts = map(int, parts)
        return struct.pack(f"{len(values) * self.parts}{self.format}", *parts)

    def unpack(self, data):
        parts = struct.unpack(f"{len(data) * self.parts // self.size}{self.format}", data)
        if self.code in SMALL_FLOATS:
            return [small_value(self.code, part) for part in parts]
        return list(parts if self.parts == 1 else map(complex, parts[::2], parts[1::2]))


# The formats that struct lacks, with their bits of exponent and of fraction.
SMALL_FLOATS = {14: (8, 7), 28: (4, 3), 29: (5, 2)}


def small_value(code, bits):
    exponent_bits, fraction_bits = SMALL_FLOATS[code]
    exponent, fraction = divmod(bits % 2 ** (exponent_bits + fraction_bits), 2**fraction_bits)
    scale = max(exponent, 1) - 2 ** (exponent_bits - 1) + 1 - fraction_bits
    magnitude = math.ldexp(fraction + (2**fraction_bits if exponent else 0), scale)
    return -magnitude if bits >> (exponent_bits + fraction_bits) else magnitude


@functools.cache
def small_codes(code):
    return {small_value(code, bits): bits for bits in reversed(range(2 ** (1 + sum(SMALL_FLOATS[code]))))}


TYPES = {
    "S": Type(0, "f"),
    "D": Type(1, "d"),
    "C": Type(4, "f", 2),
    "Z": Type(5, "d", 2),
    "H": Type(2, "e", 1, 2),
    "CH": Type(6, "e", 2, 2),
    "B": Type(14, "H", 1, 2),
    "E4": Type(28, "B", 1, 2),
    "E5": Type(29, "B", 1, 2),
    "I8": Type(3, "b", 1, 0),
    "C8": Type(7, "b", 2, 0),
    "I32": Type(10, "i", 1, 0),
    "I64": Type(24, "q", 1, 0),
}
REAL_PART = {"C": "S", "Z": "D"}


@functools.cache
def noise(seed):
    """Numbers of either sign with magnitudes from 0.5 to 1.5, which are the same in every Python."""
    numbers, state = [], seed + 1
    for _ in range(2 * LENGTH):
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        numbers.append((0.5 + (state >> 40) % 1024 / 1024) * (-1) ** (state >> 63))
    return numbers


@functools.cache
def pattern(name, kind, seed):
    """An input array. Matrices in it are LEADING square, and follow each other."""
    element = TYPES[kind]
    unit = 2**element.fraction_bits
    parts = [round(number * (5 if element.is_integer else unit)) / unit for number in noise(seed)]
    values = list(map(complex, parts[::2], parts[1::2]))
    if name == "nan":
        values = [complex(math.nan, math.nan)] * LENGTH
    for index in range(LENGTH):
        column, row = divmod(index % LEADING**2, LEADING)
        if name == "fine" and element.fraction_bits > 2:  # so that rounding to fewer bits shows
            values[index] += (1 + 1j) * (index % 7) / 2**13
        elif name == "wide" and index % 33 == 0:
            values[index] = 40
        elif name == "spoilt":
            values[index] = math.nan if index == 2 else 9 if row == column else 1
        elif name in ("dominant", "indefinite") and row == column:
            values[index] = -1 if name == "indefinite" and row == 2 else values[index].real + 8 + row
        elif name == "zero" or (name == "singular" and 2 in (row, column)):
            values[index] = 0
        elif name == "ties":
            values[index] = 2 if index % 3 else -1
        elif name == "one_nan" and index == 1:
            values[index] = math.nan
    return element.pack(values)


def digest(before, after, magnitudes):
    """A weighted sum of all that changed. With `magnitudes`, it does not depend on signs or phases."""
    weights = noise(99)
    total = 0.0
    for index, (old, new) in enumerate(zip(before, after, strict=True)):
        if new == old or (new != new and old != old):
            continue
        base = old if old == old else 0
        change = abs(new) - abs(base) if magnitudes else new - base
        total += weights[2 * index] * change.real + weights[2 * index + 1] * change.imag
    return total
