"""Sending a notice by mail."""

from django.conf import settings
from django.urls import reverse

from approvals.notifications.models import Delivery
from approvals.notifications.wording import Notice
from signoff.mail.config import MailServer
from signoff.mail.sending import send_text


async def send_mail(server: MailServer, delivery: Delivery, to: str, notice: Notice) -> None:
    footer = f"-- \nChange what Signoff mails you: {settings.PUBLIC_URL}{reverse('email_settings')}"
    parts = ["\n".join(notice.lines), notice.link, "\n".join(notice.details), footer]
    await send_text(server, delivery, to, notice.subject, "\n\n".join(filter(None, parts)))
