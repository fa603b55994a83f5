"""Where a request comes from, when reverse proxies stand in front of the site."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address

from django.conf import settings
from django.http import HttpRequest

_WITH_PORT = re.compile(r"\[(.+)\](?::\d+)?|([\d.]+):\d+")


def client_address(request: HttpRequest) -> IPv4Address | IPv6Address | None:
    """The nearest hop that is no trusted proxy. What stands before it, it could have made up."""
    hops = request.headers.get("X-Forwarded-For", "").split(",")
    address = _parse(request.META.get("REMOTE_ADDR", ""))
    while address and hops and any(address in proxies for proxies in settings.TRUSTED_PROXIES):
        if (before := _parse(hops.pop().strip())) is None:
            break
        address = before
    return address


def _parse(text: str) -> IPv4Address | IPv6Address | None:
    if with_port := _WITH_PORT.fullmatch(text):
        text = with_port[1] or with_port[2]
    try:
        address = ip_address(text.partition("%")[0])
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
