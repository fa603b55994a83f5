"""A control with what it holds: text on its way from an entry to the page, and back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.http import QueryDict

from signoff.teamfile.faults import Fault, Path
from signoff.teamsettings.controls import Control, Kind
from signoff.text import clean_text, load_json

SPARE_RANKS = 2
_LISTS = (Kind.LIST, Kind.RANKING)


@dataclass
class Input:
    control: Control
    offered: Sequence[str]
    children: list["Input"]
    values: list[str] = field(default_factory=list)
    has_secret: bool = False
    clears_secret: bool = False
    fixed: bool = False
    faults: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def show(self, value: Any) -> None:
        """Take the value that an entry has, or None for its default."""
        control = self.control
        if value is None and control.kind in (Kind.SWITCH, Kind.SELECT, *_LISTS):
            value = control.default
        if control.kind is Kind.NESTED:
            nested = value if isinstance(value, Mapping) else {}
            for child in self.children:
                child.show(nested.get(child.control.key))
        elif value is None:
            self.values = []
        elif control.kind is Kind.JSON:
            self.values = [json.dumps(value, indent=2, ensure_ascii=False)]
        else:
            self.values = [
                _as_text(item) for item in (value if control.kind in _LISTS else [value])
            ]

    def receive(self, posted: QueryDict) -> None:
        name = self.control.name
        # A browser sends every line end as CRLF.
        texts = [clean_text(text).replace("\r\n", "\n") for text in posted.getlist(name)]
        self.values = self._items(texts) if self.control.kind in _LISTS else texts
        self.clears_secret = f"{name}:clear" in posted
        for child in self.children:
            child.receive(posted)

    def _items(self, texts: list[str]) -> list[str]:
        items = [line.strip() for text in texts for line in text.split("\n") if line.strip()]
        if self.control.kind is Kind.LIST and self.offered:
            # Checkboxes come back in the page's order, which must not pass for a change.
            rank = {value: index for index, value in enumerate(self.values)}
            return sorted(dict.fromkeys(items), key=lambda item: rank.get(item, len(rank)))
        return items

    def read(self) -> Any:
        """The value for an entry, or None for its default. Bad JSON raises ``ValueError``."""
        control, blank = self.control, not self.text.strip()
        match control.kind:
            case Kind.NESTED:
                values = {child.control.key: child.read() for child in self.children}
                return {key: value for key, value in values.items() if value is not None} or None
            case Kind.SWITCH:
                return None if self.is_on == control.default else self.is_on
            case Kind.LIST | Kind.RANKING:
                return None if self.values == (control.default or []) else self.values
            case Kind.SECRET if blank and self.clears_secret:
                return ""
            case Kind.JSON if not blank:
                return load_json(self.text)
        return None if blank or self.text == control.default else self.text

    def walk(self) -> Iterator["Input"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def place_of(self, fault: Fault) -> tuple["Input", str]:
        """The innermost input on the fault's path, and what to say there."""
        rest: Path = fault.path[1:]
        for child in self.children:
            if rest[:1] == (child.control.key,):
                return child.place_of(Fault(rest, fault.reason, fault.given, fault.known))
        inside = Fault(rest, "").field if self.control.kind is Kind.JSON else ""
        return self, f"{inside}: {fault.message}" if inside else fault.message

    @property
    def id(self) -> str:
        return "field-" + self.control.name.replace(".", "-")

    @property
    def template(self) -> str:
        # A one-line input would drop the line ends that a file or the API put there.
        has_lines = self.control.kind is Kind.LINE and "\n" in self.text
        kind = Kind.TEXT if has_lines or self.control.kind is Kind.JSON else self.control.kind
        return f"settings/controls/_{kind}.html"

    @property
    def text(self) -> str:
        return self.values[0] if self.values else ""

    @property
    def is_on(self) -> bool:
        return self.text == "yes"

    @property
    def placeholder(self) -> str:
        default = self.control.default
        if self.control.look.empty or not default or self.control.kind in (Kind.JSON, *_LISTS):
            return self.control.look.empty
        return f"{default:,}" if isinstance(default, int) else str(default)

    @property
    def options(self) -> list[tuple[str, str]]:
        """Values and labels. A value that is no longer on offer stays, so that it is not lost."""
        names, control = list(self.offered), self.control
        if control.is_closed:
            names += [value for value in self.values if value and value not in names]
        plain = {choice: choice.replace("_", " ").capitalize() for choice in control.choices}
        labels = plain | dict(control.look.labels)
        return [(name, labels.get(name, name)) for name in names]

    @property
    def others(self) -> str:
        """What a list holds beyond the names on offer, one on each line."""
        return "\n".join(value for value in self.values if value not in self.offered)

    @property
    def ranks(self) -> list[str]:
        return self.values + [""] * min(SPARE_RANKS, len(self.offered) - len(self.values))


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:f}".rstrip("0").rstrip(".") if value == round(value, 6) else repr(value)
    return str(value)
