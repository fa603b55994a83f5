"""What every page may use."""

from datetime import datetime
from functools import cache
from typing import Literal

from django import template
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from signoff.markdown.rendering import render_markdown
from signoff.text import dollars, file_size

register = template.Library()
register.filter("markdown", render_markdown)
register.filter("dollars", dollars)
register.filter("file_size", file_size)


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    markup = '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>'
    return format_html(markup, static("icons.svg"), name)


@register.simple_tag
def styles(*components: str) -> SafeString:
    links = [(static(f"css/{name}.css"),) for name in components]
    return format_html_join("\n", '<link rel="stylesheet" href="{}">', links)


@register.simple_tag
def clock(
    at: datetime, reads: Literal["ago", "age", "until", "left", "elapsed"] = "ago"
) -> SafeString:
    """A time that js/clock.js keeps up to date, without a screen reader hearing each tick."""
    markup = '<time datetime="{}" data-clock="{}" title="{}" aria-live="off">{}</time>'
    local = timezone.localtime(at)
    whole, short = f"{local:%a %d %b %Y, %H:%M:%S %Z}", f"{local:%d %b %H:%M %Z}"
    return format_html(markup, at.isoformat(), reads, whole, short)


@register.filter
def time_until(start: datetime, end: datetime) -> str:
    seconds = (end - start).total_seconds()
    if seconds < 60:
        return f"{max(seconds, 0.1):.1f} s"
    hours, minutes = divmod(int(seconds // 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min {int(seconds % 60)} s"
