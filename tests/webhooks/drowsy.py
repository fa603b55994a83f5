"""Settings under which an outbox is looked at only on a wake-up, and at start."""

from signoff.settings import *  # noqa: F403
from signoff.settings import SERVICES

SERVICES.insert(0, f"{__name__}.Drowsiness")


class Drowsiness:
    async def start(self):
        from signoff.outbox import dispatcher

        dispatcher.LOOK_SECONDS = 3600.0

    async def stop(self):
        pass
