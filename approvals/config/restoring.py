"""The brake on a site that was restored from a backup."""

from datetime import datetime

from approvals.config.pauses import REASON_CHARACTERS
from approvals.models import Pause
from signoff.accounts.models import Team
from signoff.text import shorten

REASON = (
    "The site was restored from a backup of {at:%Y-%m-%d %H:%M} UTC, and knows nothing that "
    "happened later. Open turns may repeat what they did after that. Cancel those that must not, "
    "and check members, tokens and rules, before you resume."
)


def pull_brakes(backup_at: datetime) -> str:
    teams = list(Team.objects.all())
    for team in teams:
        pause, _ = Pause.objects.get_or_create(team=team, name=Pause.EVERYTHING)
        earlier = f" It was paused already: {pause.reason}" if pause.paused and pause.reason else ""
        pause.paused = True
        pause.reason = shorten(REASON.format(at=backup_at) + earlier, REASON_CHARACTERS)
        pause.save()
    return "Every team's agents are paused, until an admin of the team resumes them." * bool(teams)
