"""Named points just before and just after each commit, where a test can make things go wrong."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import transaction

# Called with a commit's name, and "before" or "after". It may raise. Only tests set it.
hook: Callable[[str, str], None] | None = None


def reach(name: str, side: str) -> None:
    if hook:
        hook(name, side)


@contextmanager
def atomic(name: str) -> Iterator[None]:
    """A transaction with both points. The second comes before any push or wake-up."""
    with transaction.atomic():
        if hook:
            transaction.on_commit(lambda: reach(name, "after"))
        yield
        reach(name, "before")
