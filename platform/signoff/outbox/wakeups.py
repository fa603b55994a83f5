"""Telling a dispatcher that its outbox has rows. A lost wake-up only delays them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db.models import Model

from signoff.process.hints import send_hint

_receivers: list[tuple[str, Callable[[], object]]] = []


def announce(outbox: type[Model]) -> None:
    """Call it after the commit. In a cluster, it reaches one worker."""
    if settings.REDIS_URL:
        send_hint("signoff.deliver", outbox._meta.label)
    else:
        receive(outbox._meta.label)


def receive(label: str) -> None:
    for outbox, receiver in _receivers.copy():
        if outbox == label:
            receiver()


@contextmanager
def receiving(outbox: type[Model], receiver: Callable[[], object]) -> Iterator[None]:
    """``receiver`` is called from any thread."""
    _receivers.append(entry := (outbox._meta.label, receiver))
    try:
        yield
    finally:
        _receivers.remove(entry)
