"""What ``signoff doctor`` checks of mail and channels. It sends nothing."""

import asyncio
from collections.abc import Iterator

from django.conf import settings

from approvals.notifications.models import Channel
from approvals.notifications.services import Unusable, open_service
from signoff.doctor.findings import Finding, broken, note, ok
from signoff.mail.config import MailServer
from signoff.mail.sending import connected
from signoff.outbox.dispatcher import Undelivered


def check_email() -> Iterator[Finding]:
    if (server := settings.MAIL_SERVER) is None:
        yield note("email", "Off. To mail approvers, set SIGNOFF_EMAIL_URL and SIGNOFF_EMAIL_FROM.")
        return
    try:
        asyncio.run(_offer_sender(server))
    except Undelivered as error:
        yield broken("email", f"{error.reason} Check SIGNOFF_EMAIL_URL and SIGNOFF_EMAIL_FROM.")
    else:
        yield ok("email", f"{server.host}:{server.port} takes mail from {server.sender}.")


def check_channels() -> Iterator[Finding]:
    for channel in Channel.objects.select_related("team").order_by("team__name", "name"):
        yield _examine(f"channel {channel.team.name}/{channel.name}", channel)


async def _offer_sender(server: MailServer) -> None:
    async with connected(server) as client:
        await client.mail(server.sender)


def _examine(subject: str, channel: Channel) -> Finding:
    url = channel.read_url()
    if not url and channel.url_env:
        advice = "Set it for every process that runs turns."
        return broken(subject, f"{channel.url_env} is not set. {advice}")
    if not url:
        return note(subject, "It has no URL. Give it a url or a url_env.")
    try:
        service = open_service(url, trusted=channel.trusted)
    except Unusable as why:
        return broken(subject, str(why))
    if not settings.PUBLIC_URL:
        return note(subject, "Its notices carry no link. Set SIGNOFF_PUBLIC_URL.")
    return ok(subject, f"Its URL is one for {service.service_name}.")
