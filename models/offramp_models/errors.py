"""The one error that a user can fix."""

from collections.abc import Iterator
from contextlib import contextmanager


class OfframpError(Exception):
    """A mistake in input or set-up. Its message names the cause and the fix."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import into the command that installs what is missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise OfframpError(
            f"{purpose} needs {error.name}, which is not installed. "
            f"In offramp's checkout, run: pip install '.[{extra}]'"
        ) from None
