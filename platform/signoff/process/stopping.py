"""SIGTERM and SIGINT: the first stops the process in order, and the second at once."""

import asyncio
import logging
import os
import signal
import threading
from collections.abc import Callable

from django.conf import settings

logger = logging.getLogger(__name__)

SIGNALS = (signal.SIGINT, signal.SIGTERM)
# How long a web process waits for the requests that it has accepted.
REQUEST_SECONDS = 10
# All that a stop may take besides the tools' grace: requests, leases and the last spans.
MARGIN_SECONDS = 25

_begun = threading.Event()


def has_begun() -> bool:
    return _begun.is_set()


def on_signal(loop: asyncio.AbstractEventLoop, stop: Callable[[], None]) -> None:
    def begin() -> None:
        _begun.set()
        for number in SIGNALS:
            loop.remove_signal_handler(number)
            signal.signal(number, signal.SIG_DFL)
        # A thread that waits for a silent database cannot be interrupted, and would be joined.
        watchdog = threading.Timer(settings.DRAIN_SECONDS + MARGIN_SECONDS, _give_up)
        watchdog.daemon = True
        watchdog.start()
        logger.info("Asked to stop. A second signal stops at once.")
        stop()

    for number in SIGNALS:
        loop.add_signal_handler(number, begin)


def _give_up() -> None:
    logger.error("Could not stop in order. What this process held is taken over as after a crash.")
    os._exit(1)
