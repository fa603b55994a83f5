from django import template

from approvals.usage import wording
from approvals.usage.scales import lasting

register = template.Library()
register.filter("cost", wording.cost)
register.filter("tokens", wording.tokens)
register.filter("compact", wording.compact)
register.filter("percent", wording.percent)
register.filter("cache_miss", wording.cache_miss)


@register.filter("lasting")
def lasting_if_known(seconds: float | None) -> str:
    return "\u2013" if seconds is None else lasting(seconds)


@register.filter
def place(percentage: float) -> str:
    """As an SVG attribute takes it."""
    return f"{percentage:z.2f}%"


@register.filter
def milliseconds(count: int) -> str:
    return lasting(count / 1000)
