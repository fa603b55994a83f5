"""Which hosts only the operator may point Signoff at."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

# IPv6 addresses that stand for the IPv4 address in their last 32 bits.
_WRAPS_IPV4 = tuple(map(IPv6Network, ("::/96", "::ffff:0:0/96", "64:ff9b::/96")))
# Clouds serve a machine's own configuration here. Older Pythons take the first for global, and all
# take the second.
_OF_THE_CLOUD = tuple(map(IPv4Network, ("192.0.0.0/24", "168.63.129.16/32")))


def is_private(host: str) -> bool:
    host = host.rstrip(".").lower()
    address = _literal(host)
    if address is None:
        return host.rpartition(".")[2] == "localhost"
    if isinstance(address, IPv6Address):
        if any(address in network for network in _WRAPS_IPV4):
            address = IPv4Address(address.packed[-4:])
        elif address.is_site_local:
            return True
        else:
            address = address.sixtofour or address
    if any(address in network for network in _OF_THE_CLOUD):
        return True
    return not address.is_global or address.is_multicast or address.is_reserved


def _literal(host: str) -> IPv4Address | IPv6Address | None:
    with suppress(OSError, ValueError):
        # inet_aton also reads the old spellings, such as 127.1 and 0x7f000001.
        return ip_address(host if ":" in host else socket.inet_aton(host))
    return None
