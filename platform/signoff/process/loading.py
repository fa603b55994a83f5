"""Start-up without the garbage collector's passes over what is being imported."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """What exists afterwards lasts as long as the process, so no later pass looks at it either."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
