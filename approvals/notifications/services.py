"""Reading an Apprise URL, and what a team's admin may put in one.

Apprise has services that use the server itself, such as its desktop or syslog, and options that
read its files, such as ``template``. So an admin gets only the services and options listed here.
Each of them makes HTTPS requests and nothing else. The courier checks where those go.
"""

import logging
from typing import Any

from signoff.network.addresses import is_private

_EVERYWHERE = frozenset(["image", "emojis", "overflow"])
_TEAMS = frozenset(
    [
        *("api-version", "ver", "sig", "signature", "sp", "sv", "id", "workflow", "tenantid"),
        *("pa", "powerautomate", "route", "routeid", "wrap"),
    ]
)
_TELEGRAM = frozenset(["to", "topic", "thread", "silent"])
OPTIONS = {
    "slack": frozenset(["to", "token", "mode", "blocks", "footer", "timestamp"]),
    "workflow": _TEAMS,
    "workflows": _TEAMS,
    "discord": frozenset(["thread", "botname", "avatar", "footer", "flags", "ping"]),
    "gchat": frozenset(["workspace", "key", "token", "thread", "threadkey"]),
    "mmosts": frozenset(["to", "channel", "channels", "mode", "team", "botname"]),
    "tgram": _TELEGRAM,
    "telegram": _TELEGRAM,
    "jsons": frozenset(),
}
# For the others, a token stands in the host's place.
_NAME_A_HOST = ("workflow", "workflows", "mmosts", "jsons")

# Apprise's own lines can quote a URL or a receiver's answer.
APPRISE_LOG = logging.getLogger("apprise")
APPRISE_LOG.propagate = False
APPRISE_LOG.addHandler(logging.NullHandler())


class Unusable(Exception):
    """Its text says why, and repeats no part of the URL."""


def open_service(url: str, *, trusted: bool) -> Any:
    """Apprise's object for the URL. Nothing is sent."""
    from apprise import Apprise, AppriseAsset

    parts = _parse(url)
    if not trusted:
        _vet(parts)
    asset = AppriseAsset(
        app_id="Signoff",
        app_desc="Signoff",
        app_url="",
        image_url_mask="",
        image_url_logo="",
        http_redirects=False,
    )
    service = Apprise.instantiate(parts, asset=asset)
    if service is None:
        raise Unusable(
            "Apprise cannot use this URL. A token may be missing or cut short, "
            "or the service may need a package that is not installed."
        )
    return service


def _parse(url: str) -> dict[str, Any]:
    from apprise.plugins import url_to_dict

    try:
        parts: dict[str, Any] | None = None if " " in url else url_to_dict(url)  # type: ignore[no-untyped-call]
    except Exception:  # Each service has a parser of its own, and they raise what they like.
        parts = None
    if not parts:
        raise Unusable(
            "This is not a URL that Apprise knows. Paste one webhook address from Slack, Teams, "
            "Discord or Google Chat, or write an Apprise URL such as slack://TOKEN/TOKEN/TOKEN."
        )
    return parts


def _vet(parts: dict[str, Any]) -> None:
    scheme = parts["schema"]
    if scheme not in OPTIONS:
        raise Unusable(
            "Only the operator may use this service. An admin may use Slack, Teams (workflows://), "
            "Discord, Google Chat, Telegram, Mattermost (mmosts://) and JSON (jsons://)."
        )
    allowed = OPTIONS[scheme] | _EVERYWHERE
    if not allowed.issuperset(filter(None, parts["qsd"])):
        names = ", ".join(sorted(allowed))
        raise Unusable(f"Only the operator may use an option in this URL other than: {names}.")
    if scheme in _NAME_A_HOST and is_private(parts["host"].strip("[]")):
        raise Unusable("This is a private or local address, which only the operator may use.")
