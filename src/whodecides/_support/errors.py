"""Failures that the user can mend, and how they are shown."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message names the file, row or key, and says how to mend it."""


_REMEDIES = {
    errno.ENOSPC: "Free some space and run again.",
    errno.EFBIG: "Free some space and run again.",
    errno.EDQUOT: "Free some space and run again.",
    errno.EACCES: "Check its permissions, or choose another place.",
    errno.EPERM: "Check its permissions, or choose another place.",
    errno.EROFS: "Choose a folder that you can write to.",
}


def explain(error: InputError | OSError | MemoryError) -> str:
    if isinstance(error, InputError):
        return f"Error: {error}"
    if isinstance(error, MemoryError):
        return "Error: memory ran out. Close other programs, or make the run smaller."
    place = f"{error.filename}: " if error.filename else ""
    remedy = _REMEDIES.get(error.errno or 0, "Check the path and run again.")
    return f"Error: {place}{error.strerror or error}. {remedy}"


@contextmanager
def naming(option: str) -> Iterator[None]:
    """Say which option or key an error is about, where the library cannot know."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{option}: {error}") from None


@contextmanager
def exit_on_bad_input() -> Iterator[None]:
    """End the process with a short message in place of a traceback."""
    try:
        yield
    except (InputError, OSError, MemoryError) as error:
        print(explain(error), file=sys.stderr)
        raise SystemExit(1) from None
