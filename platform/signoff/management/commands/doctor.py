import asyncio
from typing import Any

from signoff.doctor.examination import examine
from signoff.doctor.findings import Level
from signoff.management.base import SignoffCommand


class Command(SignoffCommand):
    help = "Check the installation, and say how to mend what is broken."

    def handle(self, *args: Any, **options: Any) -> None:
        if Level.BROKEN in asyncio.run(self._report()):
            raise SystemExit(1)

    async def _report(self) -> set[Level]:
        levels = set()
        async for finding in examine():
            levels.add(finding.level)
            self.announce(f"{finding.level:<8}{finding.subject}: {finding.text}")
        return levels
