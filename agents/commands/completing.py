"""What the composer offers for the word that is being typed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from agents.commands.catalogue import offers_for
from agents.commands.parsing import mention_of, read_slash
from agents.commands.registry import commands
from agents.models import Agent
from agents.workspaces.descent import Entry, Kind
from agents.workspaces.places import workspace_of
from signoff.accounts.models import Member
from signoff.errors import Problem
from signoff.text import file_size

MOST_OPTIONS = 50


@dataclass(frozen=True, slots=True)
class Option:
    # It takes the place of all that was to be completed.
    text: str
    label: str
    summary: str = ""
    arguments: str = ""


@dataclass(frozen=True, slots=True)
class Completion:
    options: list[Option]
    # Whether Enter takes the first. Not if the word is whole, or has not been begun.
    prefers_first: bool = False


def complete(member: Member, agent: Agent, typed: str, *, on_start_page: bool) -> Completion:
    """``typed`` is ``/na``, ``/name argu``, ``@pa`` or ``@"pa``."""
    if typed.startswith("@"):
        return _paths(member, typed[1:].lstrip('"'))
    if not re.search(r"\s", typed):
        offers = offers_for(member, on_start_page=on_start_page)
        options = (Option(f"/{o.name} ", f"/{o.name}", o.summary, o.arguments) for o in offers)
        return _fitting(options, typed.removeprefix("/"))
    if (slash := read_slash(typed)) and (command := commands().get(slash.name)):
        offered = command.choices and (command.on_start_page or not on_start_page)
        choices = command.choices(agent) if command.choices and offered else ()
        options = (Option(f"{command.word} {c.value}", c.value, c.summary) for c in choices)
        return _fitting(options, slash.argument)
    return Completion([])


def _paths(member: Member, typed: str) -> Completion:
    folder, _, start = typed.rpartition("/")
    try:
        entries = workspace_of(member.team_id, member.user_id).entries(folder)
    except Problem:
        entries = []
    shown = (entry for entry in entries if start.startswith(".") or not entry.name.startswith("."))
    return _fitting((_path(entry) for entry in shown if _can_be_named(entry)), start)


def _can_be_named(entry: Entry) -> bool:
    is_plain = entry.path.isprintable() and '"' not in entry.path
    return is_plain and entry.kind in (Kind.FILE, Kind.FOLDER)


def _path(entry: Entry) -> Option:
    if entry.kind == Kind.FOLDER:  # Its quote stays open, for the rest of the path.
        return Option(mention_of(f"{entry.path}/").removesuffix('"'), f"{entry.name}/")
    return Option(f"{mention_of(entry.path)} ", entry.name, file_size(entry.size))


def _fitting(options: Iterable[Option], word: str) -> Completion:
    """The word itself first, then those that begin with it, then those that hold it."""
    word = word.casefold()
    named = [(option.label.removeprefix("/").casefold(), option) for option in options]
    found = [(name, option) for name, option in named if word in name]
    found.sort(key=lambda pair: (pair[0] != word, not pair[0].startswith(word)))
    first = found[0][0] if found else ""
    is_begun = bool(word) and first.startswith(word) and first != word
    return Completion([option for _, option in found[:MOST_OPTIONS]], prefers_first=is_begun)
