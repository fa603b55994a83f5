from collections.abc import Callable
from hashlib import sha256

from django.db import IntegrityError

from agents.sending.models import Sending
from signoff.accounts.models import Member
from signoff.errors import Problem
from signoff.idempotency.keys import KeyReused, checked_key, is_key


def send_once(
    member: Member, key: str, content: object, send: Callable[[Sending], None]
) -> Sending:
    """``send`` fills the row in. If it has a key, it saves it in the message's own transaction."""
    if not key:
        send(sending := Sending())
        return sending
    key = checked_key(key)
    digest = sha256(ascii(content).encode()).hexdigest()
    sending = Sending(user_id=member.user_id, key=key, digest=digest)
    if (earlier := sent_with(member, key)) is None:
        try:
            send(sending)
            return sending
        except (IntegrityError, Problem):  # The first attempt may have been on its way.
            if (earlier := sent_with(member, key)) is None:
                raise
    if earlier.digest != digest:
        raise KeyReused
    return earlier


def sent_with(member: Member, key: str) -> Sending | None:
    return Sending.objects.filter(user=member.user_id, key=key).first() if is_key(key) else None
