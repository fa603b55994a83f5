"""Showing a call's arguments so that what a person reads is what the tool gets."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from signoff.formats.invisible import replace_hidden
from signoff.text import shorten

register = template.Library()

LISTED_CHARACTERS = 4000
_PREVIEW_CHARACTERS = 100
_CONTEXT_CHARACTERS = 40
# What a row counts for beyond its text, so that a host of tiny arguments is cut short too.
_ROW_CHARACTERS = 40


@dataclass(frozen=True, slots=True)
class Argument:
    name: str
    text: str
    is_string: bool

    @property
    def lines(self) -> int:
        return self.text.count("\n") + 1


@dataclass(frozen=True, slots=True)
class Arguments:
    rows: list[Argument]
    is_cut: bool


@dataclass(frozen=True, slots=True)
class Difference:
    """None is an argument that is not there."""

    name: str
    old: str | None
    new: str | None


@register.filter
def revealed(text: str) -> SafeString:
    """Escape the text, and name each character that is invisible or changes direction."""
    markup = '<mark class="invisible">U+{:04X}</mark>'
    return mark_safe(replace_hidden(escape(text), lambda character: markup.format(ord(character))))


@register.simple_tag
def list_arguments(arguments: Mapping[str, Any], whole: bool = False) -> Arguments:
    rows: list[Argument] = []
    room = LISTED_CHARACTERS
    for name, value in arguments.items():
        text, is_string = _as_text(value, indent=2), isinstance(value, str)
        room -= len(name) + _ROW_CHARACTERS
        if len(text) > room and not whole:
            last = Argument(shorten(name, 200), text[: max(room, 0)] + "…", is_string)
            return Arguments([*rows, last], is_cut=True)
        rows.append(Argument(name, text, is_string))
        room -= len(text)
    return Arguments(rows, is_cut=False)


@register.simple_tag
def list_differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[Difference]:
    """The arguments that differ, without the long stretches at either end that do not."""
    differences = []
    for name in {**old, **new}:
        before, after = (_quoted(side[name]) if name in side else None for side in (old, new))
        if before and after and before != after:
            differences.append(Difference(name, *_without_common_ends(before, after)))
        elif before != after:
            differences.append(Difference(name, before, after))
    return differences


@register.filter
def preview(arguments: Mapping[str, Any]) -> SafeString:
    """The first few plain values, for one line. With none, how long each list is."""
    values = [_as_text(value) for value in arguments.values() if not isinstance(value, list | dict)]
    values = values or [f"{key} ({len(v)})" for key, v in arguments.items() if isinstance(v, list)]
    line = " · ".join(" ".join(value[:_PREVIEW_CHARACTERS].split()) for value in values[:3])
    return revealed(shorten(line, _PREVIEW_CHARACTERS))


def _as_text(value: Any, indent: int | None = None) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=indent)


def _quoted(value: Any) -> str:
    return f'"{value}"' if isinstance(value, str) else _as_text(value)


def _without_common_ends(old: str, new: str) -> tuple[str, str]:
    same = _common_start(old, new)
    start = max(same - _CONTEXT_CHARACTERS, 0)
    end = max(_common_start(old[same:][::-1], new[same:][::-1]) - _CONTEXT_CHARACTERS, 0)
    old, new = ("…" * bool(start) + t[start : len(t) - end] + "…" * bool(end) for t in (old, new))
    return old, new


def _common_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))
