"""From the syntax tree of a line to its parts.

The parser is made for editors, and forgives or misreads some of what bash runs. So only known
kinds of node are trusted, and only while nothing but blanks lies between them. In any other, the
commands are still collected, for the rules that restrict.
"""

import re
import time
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from tree_sitter import Node

from approvals.policy.lines import heredocs
from approvals.policy.lines.parsing import parse
from approvals.policy.lines.parts import UNKNOWN, Command, Line, Redirection, quote
from approvals.policy.lines.words import SUBSTITUTIONS, Unreadable, source_of, value_of
from approvals.policy.lines.wrappers import look_into

MAX_DEPTH = 64
MAX_PARTS = 200
# For the line and the scripts in it together.
MAX_CPU_SECONDS = 0.5

_GROUPS = {
    *("program", "list", "pipeline", "negated_command", "subshell", "compound_statement"),
    *("if_statement", "elif_clause", "else_clause", "while_statement", "do_group"),
}
_PUNCTUATION = {
    *(";", "&", "&&", "||", "|", "|&", "!", "(", ")", "{", "}", "$(", "<(", ">(", "`"),
    *("if", "then", "elif", "else", "fi", "while", "until", "for", "in", "do", "done"),
}
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_BETWEEN_WORDS = re.compile(rb"(?:\\\n)*[ \t](?:[ \t]|\\\n)*")
_BETWEEN_COMMANDS = re.compile(rb"(?:[ \t\n](?:[ \t\n]|\\\n)*)?")
_DASH = re.compile(rb"[ \t]+-[ \t]+")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f]")
# To a plain sh, "a &>f b" is two commands, and a backslash does not keep $' from closing.
_ONLY_IN_BASH = re.compile(r"&>|\$'")
_NAME = re.compile("[A-Za-z_][A-Za-z0-9_]*")
_NAMES_DESCRIPTOR = re.compile(r"\d+|\{.*\}")
_OPERATOR = re.compile(rb"\d*(?:(<&-|>&-)|(<&|>&|&>>|&>|>>|>\||>|<<<|<)[ \t]*)")
_PLAIN_TEST = re.compile(r"\[(?: +[\w./=!-]+)+ +\]")
# Bash and the programs that it starts pay no heed to these, since none is exported.
_OWN_VARIABLE = re.compile("[a-z][a-z0-9_]*")


@lru_cache(maxsize=64)
def read_line(text: str) -> Line:
    reader = _Reader()
    reader.script(text)
    return reader.line


class _Reader:
    def __init__(self) -> None:
        self.line = Line()
        self._source = b""
        self._depth = 0
        self._in_sh = False
        self._deadline = time.thread_time() + MAX_CPU_SECONDS

    def script(self, text: str) -> None:
        root = parse(text.encode(), self._deadline)
        if root is None:
            return self.line.distrust("the line is too long to follow")
        if _CONTROL.search(text):
            self.line.distrust("the line holds a control character")
        if self._in_sh and _ONLY_IN_BASH.search(text):
            self.line.distrust("sh may read its script in another way than bash")
        outer, self._source = self._source, text.encode()
        around = self._source[: root.start_byte], self._source[root.end_byte :]
        if root.has_error or any(part.strip(b" \t\n") for part in around):
            self.line.distrust("the line cannot be parsed")
        self._visit(root)
        self._source = outer
        return None

    def _visit(self, node: Node, more: Sequence[str] = ()) -> None:
        """``more`` are words after a redirection, which belong to the last command before it."""
        if self._is_full():
            return self.line.distrust("the line is too long to follow")
        self._depth += 1
        try:
            self._statement(node, more)
        except Unreadable:
            self._salvage(node)
        self._depth -= 1
        return None

    def _is_full(self) -> bool:
        parts = len(self.line.commands) + len(self.line.redirections)
        is_late = time.thread_time() > self._deadline
        return parts >= MAX_PARTS or self._depth >= MAX_DEPTH or is_late

    def _salvage(self, node: Node) -> None:
        self.line.distrust(f"what {quote(source_of(node).strip())} does cannot be told")
        for child in node.named_children:
            self._visit(child)

    def _statement(self, node: Node, more: Sequence[str]) -> None:
        match node.type:
            case "command":
                self._command(node, more)
            case "redirected_statement":
                self._redirected(node, more)
            case "list" | "pipeline" | "negated_command":
                self._group(node, more)
            case _ if more:
                raise Unreadable
            case kind if kind in _GROUPS or kind in SUBSTITUTIONS:
                self._group(node, ())
            case _:
                self._other(node)

    def _other(self, node: Node) -> None:
        source = source_of(node)
        match node.type:
            case "comment" if self._source[: node.start_byte][-1:] in b" \t\n;":
                pass
            case "file_redirect" | "herestring_redirect":
                if self._redirect(node):
                    raise Unreadable
            case "variable_assignment":
                self._set(self._assignment(node).partition("=")[0])
            case "for_statement":
                self._loop(node)
            case "test_command" if _PLAIN_TEST.fullmatch(source):
                self._run(Command((), "[", tuple(source.split()[1:])))
            case "declaration_command" if node.children[0].type == "export":
                self._check_words(node.children)
                self.line.bar("the line exports a variable")
                self._run(Command((), "export", tuple(map(self._assignment, node.children[1:]))))
            case "function_definition":
                self.line.bar("the line defines a function")
                self._check_gaps(node)
                for child in node.named_children[1:]:
                    self._visit(child)
            case _:
                raise Unreadable

    def _group(self, node: Node, more: Sequence[str]) -> None:
        self._check_gaps(node)
        if any(not child.is_named and child.type not in _PUNCTUATION for child in node.children):
            raise Unreadable
        source = source_of(node).lstrip()
        # Bash ends backquotes at the first that it meets, and reads what is in them twice.
        if node.type in SUBSTITUTIONS and source[0] == "`" and re.search(r"[`\\]", source[1:-1]):
            raise Unreadable
        if node.type in ("subshell", *SUBSTITUTIONS) and source.startswith(("((", "$((")):
            raise Unreadable
        children = node.named_children
        for child in children:
            self._visit(child, more if child is children[-1] else ())

    def _loop(self, node: Node) -> None:
        self._check_gaps(node)
        variable, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        values = node.children_by_field_name("value")
        if not (variable and body and node.children[0].type == "for"):
            raise Unreadable
        self._check_words(values)
        self._set(source_of(variable))
        for value in values:
            self._word(value)
        self._visit(body)

    def _command(self, node: Node, more: Sequence[str]) -> None:
        self._check_words(node.children)
        assignments: list[str] = []
        words: list[str] = []
        for child in node.children:
            if child.type in _REDIRECTS:
                words += self._redirect(child)
            elif child.type == "variable_assignment":
                assignments.append(self._assignment(child))
            else:
                words.append(
                    self._word(child.children[0] if child.type == "command_name" else child)
                )
        self._run(Command(tuple(assignments), words[0], (*words[1:], *more)))

    def _redirected(self, node: Node, more: Sequence[str]) -> None:
        body = node.child_by_field_name("body")
        redirects = [child for child in node.children if child != body]
        # The parser drops the dash of "python - <<EOF".
        gap = self._source[body.end_byte : redirects[0].start_byte] if body and redirects else b""
        has_dash = _DASH.fullmatch(gap)
        self._check_words(redirects if has_dash else node.children)
        words = ["-"] if has_dash else []
        words += [word for redirect in redirects for word in self._redirect(redirect)]
        if body:
            self._visit(body, (*words, *more))
        elif words or more:
            raise Unreadable

    def _redirect(self, node: Node) -> list[str]:
        """Return the words that follow its target."""
        if node.type == "heredoc_redirect":
            return self._heredoc(node)
        words = [child for child in node.named_children if child.type != "file_descriptor"]
        end = words[0].start_byte if words else node.end_byte
        operator = _OPERATOR.fullmatch(self._source, node.start_byte, end)
        if not operator or bool(operator[1]) == bool(words):
            raise Unreadable
        self._check_words(words)
        target, *more = [self._word(word) for word in words] or ["-"]
        if operator[2] in (b"<&", b">&") and not re.fullmatch("[0-9]+-?|-", target):
            self.line.distrust("bash expands a file name after >& twice")
        elif operator[2] in (None, b"<&", b">&", b"<<<"):
            return more
        if self._is_full():
            raise Unreadable
        self.line.redirections.append(Redirection(b">" in operator[2], target))
        return more

    def _heredoc(self, node: Node) -> list[str]:
        """To the parser, the rest of its first line is part of it."""
        head, rest = heredocs.check(node, self._source)
        words: list[str] = []
        for before, child in pairwise([head, *rest]):
            self._check_words([before, child], may_touch=before.type in _PUNCTUATION)
            if child.type in _REDIRECTS:
                words += self._redirect(child)
            elif before.type in ("&&", "||") or child.type == "pipeline":
                self._visit(child)
            elif child.type not in ("&&", "||"):
                words.append(self._word(child))
        return words

    def _assignment(self, node: Node) -> str:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        if not (name and _NAME.fullmatch(source_of(name))):
            raise Unreadable
        if self._source[name.end_byte : value.start_byte if value else node.end_byte] != b"=":
            raise Unreadable
        return f"{source_of(name)}={self._word(value) if value else ''}"

    def _set(self, variable: str) -> None:
        if not _OWN_VARIABLE.fullmatch(variable):
            self.line.bar(f"the line sets {quote(variable)}")

    def _word(self, node: Node) -> str:
        touches_redirection = self._source[node.end_byte : node.end_byte + 1] in (b"<", b">")
        try:
            if touches_redirection and _NAMES_DESCRIPTOR.fullmatch(source_of(node)):
                raise Unreadable
            return value_of(node, self._visit)
        except Unreadable:
            self._salvage(node)
            return UNKNOWN

    def _run(self, command: Command) -> None:
        if self._is_full():
            return self.line.distrust("the line is too long to follow")
        self.line.commands.append(command)
        self._depth += 1
        outer, self._in_sh = self._in_sh, self._in_sh or command.program == "sh"
        for inner in look_into(command, self.line):
            self.script(inner) if isinstance(inner, str) else self._run(inner)
        self._in_sh = outer
        self._depth -= 1
        return None

    def _check_words(self, nodes: Sequence[Node], *, may_touch: bool = False) -> None:
        """That bash, too, takes them for separate words of one command."""
        for before, after in pairwise(nodes):
            gap = self._source[before.end_byte : after.start_byte]
            touches = not gap and (may_touch or (after.text or b"").startswith((b"<", b">", b"&>")))
            if after.type == "process_substitution" and not gap:
                touches = False
            if not (touches or _BETWEEN_WORDS.fullmatch(gap)):
                self.line.distrust("the line cannot be parsed")

    def _check_gaps(self, node: Node) -> None:
        for before, after in pairwise(node.children):
            gap = self._source[before.end_byte : after.start_byte]
            parted = b"\n" in gap.replace(b"\\\n", b"") or after.type == "comment"
            needs_parting = before.is_named and after.is_named and node.type in _GROUPS
            glued = not gap and before.type.isalpha() and not before.is_named
            glued |= not gap and before.type in ("!", "{")
            if (
                glued
                or not _BETWEEN_COMMANDS.fullmatch(gap)
                or (needs_parting and not parted and after.type not in _GROUPS)
            ):
                self.line.distrust("the line cannot be parsed")
