"""Whether a delivery comes from someone who holds a trigger's secret."""

import hmac
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256

from standardwebhooks import Webhook, WebhookVerificationError

from agents.automation.models import Automation, Signature
from signoff.errors import Forbidden, Invalid, Unavailable
from signoff.network.signatures import keys_of

_TOLERANCE_SECONDS = 300
_STANDARD_HEADERS = ("webhook-id", "webhook-timestamp", "webhook-signature")
# Without a dot, which parts the id from the rest of what is signed.
_DELIVERY_ID = re.compile(r"[!-\-/-~]{1,200}")
_EVENT = re.compile(r"[a-z_]{1,64}")
_MISMATCH = "The signature does not match. Check the secret, and sign the very bytes that are sent."


@dataclass(frozen=True, slots=True)
class Signed:
    delivery_id: str
    digest: str = ""
    event: str = ""


def verify(trigger: Automation, headers: Mapping[str, str], body: bytes) -> Signed:
    check = _github if trigger.signature == Signature.GITHUB else _standard
    return check(_secrets_of(trigger), headers, body)


def _secrets_of(trigger: Automation) -> list[str]:
    if trigger.secret_env:
        found = [os.environ.get(trigger.secret_env, "").strip()]
    else:
        found = [trigger.secret, *([trigger.old_secret] if trigger.takes_old_secret else [])]
    if not all(found):
        raise Unavailable("no_secret", "The trigger has no secret. Its page says where one goes.")
    return found


def _standard(secrets: list[str], headers: Mapping[str, str], body: bytes) -> Signed:
    given = {name: _required(headers, name) for name in _STANDARD_HEADERS}
    signed = Signed(_delivery_id(headers, "webhook-id"))
    if not _is_recent(given[name := "webhook-timestamp"]):
        detail = f"{name}: This must be the Unix time in seconds, at most five minutes off."
        raise Forbidden("stale_timestamp", detail, field=name)
    try:
        keys = [key for secret in secrets for key in keys_of(secret)]
    except ValueError as error:
        raise Unavailable("no_secret", f"The trigger's secret is unusable. {error}") from None
    for key in keys:
        with suppress(WebhookVerificationError):
            Webhook(key).verify(body, given, json_parse=False)
            return signed
    raise Forbidden("bad_signature", f"webhook-signature: {_MISMATCH}", field="webhook-signature")


def _is_recent(timestamp: str) -> bool:
    """The library checks this too, but its error does not tell it from a wrong signature."""
    is_number = timestamp.isdecimal() and len(timestamp) < 20
    return is_number and abs(time.time() - int(timestamp)) < _TOLERANCE_SECONDS


def _github(secrets: list[str], headers: Mapping[str, str], body: bytes) -> Signed:
    """Only the body is signed. Whoever has seen one could send it again under any id."""
    name = "X-Hub-Signature-256"
    given = _required(headers, name).encode()
    expected = (f"sha256={hmac.new(key.encode(), body, sha256).hexdigest()}" for key in secrets)
    if not any(hmac.compare_digest(given, each.encode()) for each in expected):
        raise Forbidden("bad_signature", f"{name}: {_MISMATCH}", field=name)
    event = headers.get("X-GitHub-Event", "")
    return Signed(
        _delivery_id(headers, "X-GitHub-Delivery"),
        sha256(body).hexdigest(),
        event if _EVENT.fullmatch(event) else "",
    )


def _delivery_id(headers: Mapping[str, str], name: str) -> str:
    if not _DELIVERY_ID.fullmatch(value := _required(headers, name)):
        detail = f"{name}: Use up to 200 visible ASCII characters without a dot, like msg_4417."
        raise Invalid("invalid_header", detail, field=name)
    return value


def _required(headers: Mapping[str, str], name: str) -> str:
    if not (value := headers.get(name, "").strip()):
        raise Invalid("missing_header", f"{name}: This header is required.", field=name)
    return value
