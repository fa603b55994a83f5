"""Sending an outbox's row by SMTP."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime
from urllib.parse import urlsplit

import aiosmtplib
from django.conf import settings

from signoff.mail.config import MailServer, plain_address
from signoff.outbox.dispatcher import Undelivered
from signoff.outbox.table import Outgoing

_QUIT_SECONDS = 1


async def send_text(server: MailServer, row: Outgoing, to: str, subject: str, text: str) -> None:
    if not (address := plain_address(to)):
        raise Undelivered("Their email address is not valid.", final=True)
    message = EmailMessage(SMTP)
    message["From"] = Address(server.sender_name, addr_spec=server.sender)
    message["To"] = address
    # A mail program would decode "=?" as the start of other characters, line breaks included.
    message["Subject"] = subject.replace("=?", "= ?")
    message["Date"] = format_datetime(row.created_at)
    # The same in every attempt, so that a mailbox can drop a copy.
    message["Message-ID"] = f"<{row.id.hex}@{server.sender.rpartition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(text, cte="quoted-printable")
    async with connected(server) as client:
        await client.send_message(message, sender=server.sender, recipients=[address])


@asynccontextmanager
async def connected(server: MailServer) -> AsyncIterator[aiosmtplib.SMTP]:
    """Signed in, if the server's URL has a user. Whatever goes wrong raises ``Undelivered``."""
    encrypted = server.security != "none"
    client = aiosmtplib.SMTP(
        hostname=server.host,
        port=server.port,
        username=server.username or None,
        password=server.password or None,
        use_tls=server.security == "tls",
        start_tls=server.security == "starttls",
        tls_context=await asyncio.to_thread(ssl.create_default_context) if encrypted else None,
        local_hostname=urlsplit(settings.PUBLIC_URL).hostname,
    )
    try:
        await client.connect()
        yield client
        with suppress(aiosmtplib.SMTPException, OSError):  # The mail has been accepted.
            await client.quit(timeout=_QUIT_SECONDS)
    except (aiosmtplib.SMTPException, OSError) as error:
        raise _explained(error) from None
    finally:
        client.close()


def _explained(error: Exception) -> Undelivered:
    """In our words: a team's admins read it, and the server's could name an address or a host."""
    if isinstance(error, aiosmtplib.SMTPRecipientsRefused):
        code = error.recipients[0].code
        return Undelivered(f"The mail server refused the address ({code}).", final=code >= 500)
    if isinstance(error, aiosmtplib.SMTPDataError):
        reason = f"The mail server refused the message ({error.code})."
        return Undelivered(reason, final=error.code >= 500)
    # The rest are the operator's to mend, and the mail waits for that.
    if isinstance(error, aiosmtplib.SMTPAuthenticationError):
        return Undelivered(f"The mail server refused the user or the password ({error.code}).")
    if isinstance(error, aiosmtplib.SMTPResponseException):
        return Undelivered(f"The mail server refused the connection or the sender ({error.code}).")
    if any(isinstance(cause, ssl.SSLError) for cause in (error, error.__cause__)):
        return Undelivered("TLS failed: the mail server's port or certificate is not right.")
    if isinstance(error, OSError):
        return Undelivered("The mail server could not be reached.")
    return Undelivered("The mail server does not offer STARTTLS, or no known way to sign in.")
