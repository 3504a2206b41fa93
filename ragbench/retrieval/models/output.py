"""What a model gives for one input, as it is kept in the cache."""

import struct
from typing import NamedTuple

import numpy as np

# A text to embed, or a question and a passage to score.
Input = str | tuple[str, str]

_HEADER = struct.Struct("<f?3x")


class Output(NamedTuple):
    values: np.ndarray
    cut: bool  # the input was longer than the model reads
    milliseconds: float

    def pack(self) -> bytes:
        return _HEADER.pack(self.milliseconds, self.cut) + self.values.astype("<f4").tobytes()

    @classmethod
    def unpack(cls, packed: bytes) -> Output:
        milliseconds, cut = _HEADER.unpack_from(packed)
        return cls(np.frombuffer(packed, "<f4", offset=_HEADER.size), cut, milliseconds)
