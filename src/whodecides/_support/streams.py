"""Named random streams. A stream depends on the seed and its name, and on nothing else."""

import hashlib

import numpy as np


def stream_key(seed: int, *name: str | int) -> int:
    """A 63-bit number for the named stream, for compiled generators and for other libraries.

    It can serve as the seed of further streams.
    """
    text = "\x1f".join(str(part) for part in (seed, *name))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little") >> 1


def stream(seed: int, *name: str | int) -> np.random.Generator:
    """The generator called `name`, such as `stream(1, "walls", grid)`."""
    return np.random.default_rng(stream_key(seed, *name))
