"""What each rule says about a shell line: about its commands, and the files that it redirects to.

A redirection is put to the rules as a call to ``write_file`` or ``read_file``.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from posixpath import normpath

from agents.shell.links import links_among
from agents.tools.base import Tool
from agents.tools.editing import write_file
from agents.tools.files import read_file
from agents.workspaces.paths import MOUNT_POINT, resolve
from approvals.models import Effect, Rule
from approvals.policy.book import Book
from approvals.policy.lines.parts import UNKNOWN, Command, Line, Redirection, quote
from approvals.policy.lines.patterns import Pattern, compile_pattern
from approvals.policy.matching import Facts, Finding, examine
from signoff.errors import Problem

_STREAMS = ("/dev/stdin", "/dev/stdout", "/dev/stderr")


@dataclass(frozen=True, slots=True)
class _File:
    tool: Tool
    # As in "writes to “a.txt”".
    use: str
    # In the workspace, by its spelling. Empty if there is no such path.
    path: str
    # It may really be another file of the workspace.
    in_doubt: bool
    # False for whatever a part of the line that cannot be read may write.
    is_named: bool = True


class _Fit(IntEnum):
    NO = 0
    MAYBE = 1
    SURE = 2


@dataclass(slots=True)
class Review:
    findings: dict[Rule, Finding] = field(default_factory=dict)
    # Deny rules that match only in that they cannot be ruled out.
    doubted: set[Rule] = field(default_factory=set)
    # Whether a rule allows the call whatever its line is. If not, what keeps it from being allowed.
    allows_any: bool = False
    gap: str = ""
    _fits: dict[Rule, _Fit] = field(default_factory=dict)

    def note(self, rule: Rule, fit: _Fit, why: str) -> None:
        """Of a rule's findings, the first that fits best is kept."""
        if rule in self._fits and self._fits[rule] >= fit:
            return
        self._fits[rule] = fit
        self.findings[rule] = Finding(rule=rule.name, effect=rule.effect, matched=fit > 0, why=why)
        self.doubted.discard(rule)
        if fit == _Fit.MAYBE and rule.effect == Effect.DENY:
            self.doubted.add(rule)


def review_line(book: Book, facts: Facts, text: str) -> Review:
    from approvals.policy.lines.reading import read_line  # Most processes never need the parser.

    line, review = read_line(text), Review()
    own, files = book.rules_for(facts.tool.name), _files_of(line, facts)
    allowed: set[Command | _File] = {file for file in files if file.path and file.tool is read_file}
    for rule in own:
        if rule.command:
            allowed |= _about_commands(review, rule, facts, line)
        elif not rule.path:
            found = examine(rule, facts)
            review.note(rule, _Fit.SURE if found["matched"] else _Fit.NO, found["why"])
            review.allows_any |= found["matched"] and rule.effect == Effect.ALLOW
    for file in files:
        for rule in _rules_about(file, book, own):
            if _about_file(review, rule, facts, file):
                allowed.add(file)
    for rule in own:
        if rule not in review.findings:
            review.note(rule, _Fit.NO, "the line redirects to no file")
    review.gap = line.obstacle or next(_gaps(line, files, allowed), "")
    return review


def _gaps(line: Line, files: list[_File], allowed: set[Command | _File]) -> Iterator[str]:
    yield from (f"no rule allows {command}" for command in line.commands if command not in allowed)
    yield from (f"no rule allows that it {file.use}" for file in files if file not in allowed)
    if not line.commands:
        yield "it runs no command"


def _about_commands(review: Review, rule: Rule, facts: Facts, line: Line) -> set[Command]:
    """Return those that the rule allows."""
    rest, listed = examine(rule, facts, without=("command",)), ", ".join(rule.command)
    if not rest["matched"]:
        review.note(rule, _Fit.NO, rest["why"])
        return set()

    def found_by(test: Callable[[Pattern, Command], bool]) -> list[Command]:
        patterns = [compile_pattern(text) for text in rule.command]
        return [c for c in line.commands if any(test(pattern, c) for pattern in patterns)]

    allows = rule.effect == Effect.ALLOW
    if found := found_by(Pattern.allows if allows else Pattern.catches):
        more = f" and {len(found) - 1} more match" if len(found) > 1 else " matches"
        review.note(rule, _Fit.SURE, f"{rest['why']}; {found[0]}{more} {listed}")
    elif not allows and (suspects := found_by(Pattern.may_catch)):
        review.note(rule, _Fit.MAYBE, f"{rest['why']}; {suspects[0]} may amount to {listed}")
    elif not allows and line.doubt:
        review.note(rule, _Fit.MAYBE, f"{rest['why']}; {line.doubt}")
    else:
        review.note(rule, _Fit.NO, f"no command of the line matches {listed}")
    return set(found if allows else ())


def _rules_about(file: _File, book: Book, own: tuple[Rule, ...]) -> Iterator[Rule]:
    """One that is about the shell too, and not about paths, has been judged with the call."""
    yield from (rule for rule in own if rule.path)
    for rule in book.rules_for(file.tool.name):
        if not rule.command and (rule not in own or _path_criteria(rule) == ("when",)):
            yield rule


def _path_criteria(rule: Rule) -> tuple[str, ...]:
    """Those of its fields that may depend on which file it is."""
    return ("path",) * bool(rule.path) + ("when",) * ("path" in rule.when)


def _about_file(review: Review, rule: Rule, facts: Facts, file: _File) -> bool:
    """Return whether the rule allows it."""
    as_call = replace(facts, tool=file.tool, arguments=facts.arguments | {"path": file.path})
    by_path = _path_criteria(rule)
    rest, use = examine(rule, as_call, without=by_path), f"the line {file.use}"
    found = examine(rule, as_call) if file.path else rest
    allows = rule.effect == Effect.ALLOW
    if allows:
        is_known = bool(file.path) and not (by_path and file.in_doubt)
    else:
        is_known = bool(file.path) or (file.is_named and not by_path)
    if not found["matched"]:
        review.note(rule, _Fit.NO, f"{use}, and {found['why']}")
    elif is_known:
        review.note(rule, _Fit.SURE, f"{use}, judged as if {found['why']}")
        return allows
    may_match = file.in_doubt and rest["matched"] and not allows
    review.note(rule, _Fit.MAYBE if may_match else _Fit.NO, use)
    return False


def _files_of(line: Line, facts: Facts) -> list[_File]:
    places = {r: _place_of(r.target, line) for r in _to_files(line)}
    paths = {path for path, doubt in places.values() if path and not doubt}
    links = links_among(facts.caller, paths) if facts.caller and paths else set()
    files = [
        _file(redirection, path, " through a link" if path in links else doubt)
        for redirection, (path, doubt) in places.items()
    ]
    unseen = _File(write_file, f"may write anywhere, since {line.doubt}", "", True, is_named=False)
    return [*files, unseen] if line.doubt else files


def _to_files(line: Line) -> list[Redirection]:
    """A stream's name opens its file anew, so "<a >/dev/stdin" writes to a."""
    real = [each for each in line.redirections if each.target != "/dev/null"]
    ways = {each.writes for each in real if each.target not in _STREAMS}
    return [each for each in real if each.target not in _STREAMS or ways - {each.writes}]


def _file(redirection: Redirection, path: str, doubt: str) -> _File:
    name = "a file" if redirection.target == UNKNOWN else quote(redirection.target)
    tool, verb = (write_file, "writes to") if redirection.writes else (read_file, "reads")
    return _File(tool, f"{verb} {name}{doubt}", path, bool(doubt))


def _place_of(target: str, line: Line) -> tuple[str, str]:
    """Its path in the workspace, and the reason if it may be another."""
    if target == UNKNOWN:
        return "", " whose name is not known yet"
    if target.startswith("/tmp/") and ".." not in target:
        return "", ""
    try:
        path = resolve(normpath(target))
    except Problem:
        return "", ", which could lead anywhere"
    if ".." in target.split("/"):
        return path, ", which could lead anywhere"
    moved = line.moves and not target.startswith(MOUNT_POINT)
    return path, " after changing its directory" if moved else ""
