"""Which addresses may be fetched.

Rules and approvers see an address as text. So a site has one spelling, and any other is refused:
what looks like one host or folder cannot be another.
"""

import re
from urllib.parse import unquote

from django.conf import settings
from yarl import URL

from agents.tools.base import ToolError
from signoff.network import outbound

_HOST = re.compile(r"[a-z0-9_.:-]+")
_AFTER_THE_SITE = re.compile(r"[^/]*//[^/?#]*([^?#]*)")
_CLIMBS = re.compile(r"[/\\]\.\.([/\\;]|$)")


def parse_url(text: str) -> URL:
    url = _normal(text)
    refuse_private(url)
    site = str(url.origin())
    if text != site and not text.startswith(f"{site}/"):
        raise ToolError(f"Nothing was sent. Write the address so that it starts with {site}/")
    if (path := _AFTER_THE_SITE.match(text)) and _CLIMBS.search(unquote(path[1])):
        raise ToolError('Nothing was sent. Write the address without ".." in its path.')
    return url


def redirect_target(url: URL, location: str) -> URL:
    try:
        target = _normal(str(url.join(URL(location.strip()))))
    except (ValueError, ToolError):
        raise ToolError("The page redirects to something that is no plain web address.") from None
    refuse_private(target)
    return target


def is_same_site(url: URL, target: URL) -> bool:
    """A step up from http to https stays on the site. A step down does not."""
    upgraded = (url.scheme, url.port, target.scheme, target.port) == ("http", 80, "https", 443)
    same_port = (url.scheme, url.port) == (target.scheme, target.port)
    return url.raw_host == target.raw_host and (upgraded or same_port)


def may_be_private(url: URL) -> bool:
    return (url.raw_host, url.port) in settings.FETCH_PRIVATE_HOSTS


def refuse_private(url: URL) -> None:
    """On its face. The client checks what a name resolves to."""
    if outbound.names_private_address(str(url)) and not may_be_private(url):
        raise outbound_refusal(url)


def outbound_refusal(url: URL) -> ToolError:
    return ToolError(f"Nothing was sent there. {outbound.PrivateAddress(url.raw_host or '')}")


def _normal(text: str) -> URL:
    try:
        url = URL(text)
        host, port = (url.raw_host or "").rstrip("."), url.port
        if url.scheme in ("http", "https") and _HOST.fullmatch(host) and port:
            if url.user is not None or url.password is not None:
                raise ToolError("Nothing was sent. An address cannot hold a name or a password.")
            if text.isprintable():
                return url.with_host(host).with_fragment(None)
    except ValueError:
        pass
    raise ToolError("Nothing was sent. Give a whole address that starts with http:// or https://.")
