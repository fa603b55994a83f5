"""Follows the site's links to one page of each kind, so that no new page can be forgotten."""

import re
from collections import deque
from urllib.parse import urlsplit

_LINKS = "links => links.filter(a => a.origin === location.origin && !a.download).map(a => a.href)"
_ID = re.compile(r"/[0-9a-f-]{32,36}(?=/|$)")
# The operator's tables all look alike, and so do the reference's routes and objects.
_ALIKE = re.compile(r"^/(admin|reference/\w+)/.+")


def walk(page, starts, skip="$^"):
    """Open each page in turn, and yield its name. ``starts`` are addresses by name."""
    queue = deque(start for start in starts.items() if not re.fullmatch(skip, start[0]))
    seen = {name_of(address) for address in starts.values()}
    while queue:
        name, address = queue.popleft()
        if "text/html" not in page.request.get(address).headers.get("content-type", ""):
            continue  # A download.
        assert page.goto(address).ok, address
        seen.add(name_of(page.url))  # After a redirect.
        for link in page.eval_on_selector_all("a[href]", _LINKS):
            if (found := name_of(link)) not in seen and not re.fullmatch(skip, found):
                seen.add(found)
                queue.append((found, link.partition("#")[0]))
        yield name


def name_of(address):
    path = _ID.sub("/one", urlsplit(address).path)
    return _ALIKE.sub(r"/\1/table", path).strip("/").replace("/", "-") or "home"
