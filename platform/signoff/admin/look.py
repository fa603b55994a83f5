"""django-unfold's settings. This module imports none of it."""

from typing import Any

_WEIGHTS = ("50", "100", "200", "300", "400", "500", "600", "700", "800", "900", "950")
_GREENS = "#f1f9f5 #e4f2ec #bfe5d5 #7fd8b8 #62c9a5 #23906f #146c54 #0e5642 #0d4536 #18302a #0c1f19"
_GREYS = "#fcfcfa #f4f4f0 #e3e3dc #cfd1ca #9da6a1 #5f6763 #525956 #3a403d #2a2e2c #171918 #121413"
_PAGES = {
    "Accounts": [
        ("Users", "person", "accounts/user", "Names, operators, deactivation and password links."),
        ("Teams", "workspaces", "accounts/team", "Found a team, with its first admin."),
        ("Members", "badge", "accounts/member", "Who is in which team, and as what."),
    ],
    "Diagnosis": [
        ("Turns", "forum", "agents/turn", "What runs, waits or failed. A turn can be cancelled."),
        ("Runners", "memory", "agents/runner", "Which process holds which session's lease."),
        ("Requests", "inbox", "approvals/request", "What waits for a person, and until when."),
        ("Deliveries", "send", "notifications/delivery", "Mails and notices, and why they failed."),
    ],
}

UNFOLD: dict[str, Any] = {
    "SITE_TITLE": "Signoff",
    "SITE_HEADER": "Site admin",
    "SITE_ICON": "/static/logo.svg",
    "SITE_FAVICONS": [{"rel": "icon", "href": "/static/logo.svg"}],
    "SHOW_HISTORY": False,
    "COLORS": {
        name: dict(zip(_WEIGHTS, shades.split(), strict=True))
        for name, shades in (("base", _GREYS), ("primary", _GREENS))
    },
    "SIDEBAR": {
        "navigation": [
            {
                "title": heading,
                "items": [
                    {"title": title, "icon": icon, "link": f"/admin/{path}/", "summary": summary}
                    for title, icon, path, summary in pages
                ],
            }
            for heading, pages in _PAGES.items()
        ]
    },
}
