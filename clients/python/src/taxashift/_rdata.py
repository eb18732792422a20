"""Writes R's serialisation, version 2.

Of the formats that the importer reads, it alone keeps a column's type, needs no quoting, and holds
a matrix exactly, dense or sparse.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

SYMBOL, PAIR, CHARACTERS, INTEGERS, REALS, TEXTS, LIST, S4, NULL = 1, 2, 9, 13, 14, 16, 19, 25, 254
HAS_ATTRIBUTES, HAS_TAG, UTF8 = 1 << 9, 1 << 10, 1 << 15
MISSING_INTEGER = -(2**31)

Value = list[bytes]  # in pieces, so that a large matrix is copied only once more


def _words(*words: int) -> bytes:
    return struct.pack(f">{len(words)}i", *words)


def _characters(text: str | None) -> bytes:
    if text is None:
        return _words(CHARACTERS, -1)
    encoded = text.encode()
    return _words(CHARACTERS | UTF8, len(encoded)) + encoded


def integers(values: ArrayLike) -> Value:
    array = np.asarray(values, ">i4")
    return [_words(INTEGERS, array.size), array.tobytes()]


def reals(values: ArrayLike) -> Value:
    array = np.asarray(values, ">f8")
    return [_words(REALS, array.size), array.tobytes()]


def texts(values: Sequence[str | None]) -> Value:
    encoded = {text: _characters(text) for text in set(values)}
    return [_words(TEXTS, len(values)), b"".join([encoded[text] for text in values])]


def items(values: Sequence[Value]) -> Value:
    return [_words(LIST, len(values)), *(piece for value in values for piece in value)]


def tagged(value: Value, kind: str, attributes: dict[str, Value]) -> Value:
    """The value as an object of the class `kind`."""
    (flags,) = struct.unpack_from(">i", value[0])
    pieces = [_words(flags | HAS_ATTRIBUTES) + value[0][4:], *value[1:]]
    for name, attribute in {**attributes, "class": texts([kind])}.items():
        pieces += [_words(PAIR | HAS_TAG, SYMBOL), _characters(name), *attribute]
    return [*pieces, _words(NULL)]


def instance(kind: str, slots: dict[str, Value]) -> Value:
    return tagged([_words(S4)], kind, slots)


def serialise(value: Value) -> bytes:
    return b"".join([b"X\n", _words(2, 0x40000, 0x20300), *value])
