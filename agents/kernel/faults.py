"""Named points just before and just after each commit, where a test can make things go wrong."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import transaction

# Called with a commit's name, and "before" or "after". It may raise. Only tests set it.
hook: Callable[[str, str], None] | None = None


def reach(name: str, side: str) -> None:
    if hook:
        hook(name, side)


def expect_commit(name: str) -> None:
    """Call this first in a transaction, so that the point comes before any push or wake-up."""
    if hook:
        transaction.on_commit(lambda: reach(name, "after"))


@contextmanager
def atomic(name: str) -> Iterator[None]:
    with transaction.atomic():
        expect_commit(name)
        yield
        reach(name, "before")
