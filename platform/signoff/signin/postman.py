"""The service that sends mails about accounts, so that no page waits for the mail server."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from signoff.accounts.links import create_password_link
from signoff.accounts.models import User
from signoff.db import threads
from signoff.mail.sending import send_text
from signoff.outbox.dispatcher import Dispatcher, Unwanted
from signoff.signin import recovery
from signoff.signin.models import Letter

_SUBJECTS: dict[str, str] = {
    Letter.Purpose.RESET: "Reset your Signoff password",
    Letter.Purpose.CONFIRM: "Confirm your address for Signoff",
}
_KEPT = timedelta(days=1)


class Postman(Dispatcher[Letter]):
    outbox = Letter

    async def send(self, row: Letter) -> None:
        assert settings.MAIL_SERVER  # Without one, this is not among the services.
        text = await threads.WRITERS.run(_write, row)
        await send_text(settings.MAIL_SERVER, row, row.address, _SUBJECTS[row.purpose], text)

    def outdated(self) -> Iterator[QuerySet[Any]]:
        yield Letter.objects.filter(created_at__lt=timezone.now() - _KEPT)


@transaction.atomic
def _write(letter: Letter) -> str:
    if letter.created_at < timezone.now() - recovery.LIFETIME:
        raise Unwanted("Nobody waits for it any more.")
    # Locked, so that a change of address either comes first or voids the link.
    users = User.objects.select_for_update(no_key=True)
    user = users.filter(id=letter.user_id, email=letter.address, is_active=True).first()
    if user and letter.purpose == Letter.Purpose.CONFIRM:
        link = recovery.confirmation_link(user)
    elif user and recovery.can_reset(user):
        link = create_password_link(user, lifetime=recovery.LIFETIME)
    else:
        raise Unwanted("The account has changed since.")
    facts = {"username": user.username, "link": link, "site": settings.PUBLIC_URL}
    return render_to_string(f"signin/{letter.purpose}_mail.txt", facts)
