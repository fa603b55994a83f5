"""Settings under which the demo model does not pause between its words."""

from signoff.settings import *  # noqa: F403
from signoff.settings import SERVICES

SERVICES.insert(0, f"{__name__}.Briskness")


class Briskness:
    async def start(self):
        from agents.providers import demo

        demo.WORD_SECONDS = 0

    async def stop(self):
        pass
