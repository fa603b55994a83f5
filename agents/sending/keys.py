from collections.abc import Callable
from hashlib import sha256

from django.db import IntegrityError

from agents.sending.models import KEY_CHARACTERS, Sending
from signoff.accounts.models import Member
from signoff.errors import Conflict, Invalid


def send_once(
    member: Member, key: str, content: object, send: Callable[[Sending], None]
) -> Sending:
    """``send`` fills the row in. If it has a key, it saves it in the message's own transaction."""
    if not key:
        send(sending := Sending())
        return sending
    if not _is_valid(key):
        detail = f"An idempotency key is at most {KEY_CHARACTERS} printable ASCII characters."
        raise Invalid("invalid_idempotency_key", detail)
    digest = sha256(ascii(content).encode()).hexdigest()
    sending = Sending(user_id=member.user_id, key=key, digest=digest)
    if (earlier := sent_with(member, key)) is None:
        try:
            send(sending)
            return sending
        except IntegrityError:  # The first attempt was still on its way.
            if (earlier := sent_with(member, key)) is None:
                raise
    if earlier.digest != digest:
        raise Conflict("idempotency_key_reused", "This key was already used for another message.")
    return earlier


def sent_with(member: Member, key: str) -> Sending | None:
    return Sending.objects.filter(user=member.user_id, key=key).first() if _is_valid(key) else None


def _is_valid(key: str) -> bool:
    return 0 < len(key) <= KEY_CHARACTERS and key.isascii() and key.isprintable()
