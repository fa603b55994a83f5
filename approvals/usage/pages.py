"""The same two pages for a team, in its settings, and for a member, in theirs."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from approvals.usage import charts, spending, waiting
from approvals.usage.selection import PERIODS, Selection, choose, select
from signoff.accounts.access import member_required
from signoff.accounts.models import Member
from signoff.errors import Forbidden, Invalid
from signoff.teamsettings.navigation import navigation_at

ROWS_AT_FIRST = 8


class Link(NamedTuple):
    label: str
    url: str
    current: bool = False


class Address(NamedTuple):
    """The query of the page as it is shown."""

    query: Mapping[str, str]

    def changed(self, **changes: str) -> str:
        return "?" + urlencode({k: v for k, v in {**self.query, **changes}.items() if v})

    def choices(self, name: str, labels: Mapping[str, str], now: str, **also: str) -> list[Link]:
        return [
            Link(label, self.changed(**{name: value}, **also), value == now)
            for value, label in labels.items()
        ]


class Breakdown(NamedTuple):
    dimension: str
    # Each with its name, the address that filters by it, and its figures.
    rows: list[tuple[str, str, Any]]
    more: Link | None


class Tab(NamedTuple):
    template: str
    export: str
    dimensions: tuple[str, ...]
    read: Callable[[Selection, Address, list[str]], dict[str, Any]]


@never_cache
@require_safe
@member_required
def usage(request: HttpRequest, member: Member, tab: Tab, own: bool) -> HttpResponse:
    if not (own or member.oversees):
        detail = "Only admins and auditors may see the team's usage. Yours is in your settings."
        raise Forbidden("auditors_only", detail)
    # What the page can be filtered and broken down by.
    shown = [name for name in tab.dimensions if not (own and name == "user")]
    known = ("period", "since", "until", "by", "measure", "all", *shown)
    address = Address({name: request.GET[name] for name in known if request.GET.get(name)})
    fixed = {"user": member.user.username} if own else {}
    context = _frame(address, own) | {"kept": _without(address, "period", "since", "until")}
    try:
        selection = select(member, {**address.query, **fixed}, tab.dimensions)
        context |= tab.read(selection, address, shown)
    except Invalid as problem:
        return render(request, tab.template, context | {"problem": problem}, status=400)
    days = {"since": selection.since, "until": selection.until}
    context |= {
        "selection": selection,
        "periods": address.choices("period", PERIODS, selection.period, since="", until=""),
        "filters": [
            Link(f"{name.capitalize()}: {value}", address.changed(**{name: ""}))
            for name, value in selection.filters.items()
            if name in shown
        ],
        "csv": reverse(tab.export, query={"format": "csv", **days, **selection.filters}),
    }
    return render(request, tab.template, context)


def _frame(address: Address, own: bool) -> dict[str, Any]:
    common = {k: v for k, v in address.query.items() if k in _COMMON_TO_TABS}
    prefix = "own_" if own else ""
    tabs = {"Models": f"{prefix}usage", "Approvals": f"{prefix}approval_usage"}
    return {
        "own": own,
        "tabs": [(label, route, reverse(route, query=common)) for label, route in tabs.items()],
        "periods": address.choices("period", PERIODS, "", since="", until=""),
        **({} if own else navigation_at("usage")),
    }


def _without(address: Address, *names: str) -> dict[str, str]:
    return {name: value for name, value in address.query.items() if name not in names}


def _read_models(selection: Selection, address: Address, shown: list[str]) -> dict[str, Any]:
    by = choose(address.query, "by", shown, "model")
    found = spending.read_spending(selection, by)
    default = "cost" if found.total.cost else "tokens"
    measure = choose(address.query, "measure", list(charts.MEASURES), default)
    return {
        "total": found.total,
        "measure": measure,
        "by": by,
        "measures": address.choices("measure", {m: m.title() for m in charts.MEASURES}, measure),
        "stackings": address.choices("by", {name: name.title() for name in shown}, by),
        "chart": charts.spending_chart(found, charts.MEASURES[measure]),
        "breakdowns": [_breakdown(name, found.breakdowns[name], address) for name in shown],
        "cache_misses": found.cache_misses,
    }


def _read_approvals(selection: Selection, address: Address, shown: list[str]) -> dict[str, Any]:
    found = waiting.read_waiting(selection)
    return {
        "total": found.total,
        "chart": charts.waiting_chart(found),
        "breakdowns": [_breakdown(name, found.breakdowns[name], address) for name in shown],
    }


def _breakdown(dimension: str, parts: Mapping[str, object], address: Address) -> Breakdown:
    listed, more = list(parts.items()), None
    if len(listed) > ROWS_AT_FIRST and address.query.get("all") != dimension:
        more = Link(f"Show all {len(listed):,}", f"{address.changed(all=dimension)}#{dimension}s")
        del listed[ROWS_AT_FIRST:]
    rows = [(name, address.changed(**{dimension: name}), figures) for name, figures in listed]
    return Breakdown(dimension, rows, more)


_COMMON_TO_TABS = ("period", "since", "until", "user", "agent")
MODELS = Tab("usage/models.html", "usage_api", spending.DIMENSIONS, _read_models)
APPROVALS = Tab("usage/approvals.html", "approval_usage_api", waiting.DIMENSIONS, _read_approvals)
