"""Commands that run other commands, or change how the rest of the line is run."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import takewhile

from approvals.policy.lines.parts import UNKNOWN, Command, Line, Words

# A command, or a script to be parsed.
Inner = Command | str


class _Unclear(Exception):
    pass


@dataclass(frozen=True, slots=True)
class _Options:
    """What comes before the wrapped command. Any other option leaves the line in doubt."""

    flags: str = ""
    valued: str = ""
    operands: int = 0


_PREFIXES = {
    "builtin": _Options(),
    "busybox": _Options(),
    "chrt": _Options("-b -f -i -o -r", operands=1),
    "command": _Options("-p"),
    "doas": _Options("-n", "-u"),
    "env": _Options("- -i --ignore-environment", "-u --unset"),
    "exec": _Options("-c -l"),
    "ionice": _Options("-t", "-c -n --class --classdata"),
    "nice": _Options(valued="-n --adjustment"),
    "nohup": _Options(),
    "setsid": _Options("-c -f -w --fork --wait"),
    "stdbuf": _Options(valued="-i -o -e --input --output --error"),
    "sudo": _Options("-E -H -n --non-interactive", "-u -g --user --group"),
    "taskset": _Options("-c", operands=1),
    "time": _Options("-p -v"),
    "timeout": _Options("-v --foreground --preserve-status", "-k -s --kill-after --signal", 1),
}
_XARGS = _Options(
    "-0 -r -t -x --null --no-run-if-empty --verbose",
    "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs",
)
_SHELL = _Options("-c -e -f -l -u -v -x --login --noprofile --norc", "-o")
_SHELLS = ("bash", "sh", "dash", "ash", "ksh", "zsh", "rbash")
# Keywords that the parser took for a name, builtins that evaluate their arguments or redefine
# commands, and wrappers whose arguments are not followed here.
_OPAQUE = {
    *("!", "{", "}", "[[", "case", "coproc", "do", "done", "elif", "else", "esac", "fi", "for"),
    *("function", "if", "select", "then", "until", "while"),
    *(".", "alias", "bind", "compgen", "complete", "declare", "enable", "fc", "getopts", "hash"),
    *("jobs", "let", "local", "mapfile", "readarray", "readonly", "shopt", "source", "trap"),
    *("typeset", "unset"),
    *("chroot", "flock", "ltrace", "nsenter", "parallel", "prlimit", "runuser", "script"),
    *("setarch", "setpriv", "strace", "su", "unshare", "watch"),
}
# Builtins that are harmless with such arguments. With others they set variables, or run the
# subscript of one.
_PLAIN_USE = {
    "export": re.compile(r"( \w+=.*)*", re.DOTALL),
    "printf": re.compile(rf"(?! [-{UNKNOWN}]|.*%[-+#' *.\dhjlLtz]*n).*", re.DOTALL),
    "read": re.compile(r"( -r)?( [a-z][a-z0-9_]*)*"),
    "set": re.compile(r"( [-+][eux]+| [-+][eux]*o pipefail)*"),
    "wait": re.compile(r"( -n| \d+)*"),
    **dict.fromkeys(("test", "["), re.compile(rf"(?!.* -[vR]\b)[^{UNKNOWN}]*", re.DOTALL)),
}
_ASSIGNMENT = re.compile(r"\w+(\[.*)?\+?=", re.DOTALL)
_ASSIGNS = {
    **dict.fromkeys(("env", "sudo"), re.compile("[^=]*=")),
    "time": re.compile("[A-Za-z_][A-Za-z0-9_]*="),
}


def look_into(command: Command, line: Line) -> list[Inner]:
    """Return what the command would run, and note on the line what else it means."""
    program, found = command.program, []
    line.moves |= program in ("cd", "pushd", "popd")
    line.moves |= program == "find" and bool({"-execdir", "-okdir"} & set(command.arguments))
    if program == "export":
        line.bar("the line exports a variable")
    try:
        if UNKNOWN in command.name or program in _OPAQUE or _ASSIGNMENT.match(command.name):
            raise _Unclear
        if plain := _PLAIN_USE.get(program):
            _require(plain.fullmatch("".join(f" {word}" for word in command.arguments)))
        elif unwrap := _UNWRAPPERS.get(program):
            for inner in unwrap(command):  # Those before an unclear one count.
                found.append(inner)
    except _Unclear:
        line.distrust(f"what {command} runs cannot be told")
    return found


def _prefixed(command: Command) -> Iterator[Inner]:
    if command.program == "command" and command.arguments[:1] in (("-v",), ("-V",)):
        return
    options = _PREFIXES[command.program]
    words = _take_options(command.arguments, options)[1]
    _require(UNKNOWN not in words[: options.operands])
    words = words[options.operands :]
    assigns = _ASSIGNS.get(command.program)
    assignments = tuple(takewhile(assigns.match, words)) if assigns else ()
    yield from _command_of(words[len(assignments) :], assignments)


def _xargs(command: Command) -> Iterator[Inner]:
    options, words = _take_options(command.arguments, _XARGS)
    filled = _filled_in(words, options["-I"]) if "-I" in options else words
    # A later -L or -n cancels -I, so input may be appended in either case.
    appends = "-I" not in options or {"-L", "-n", "--max-args"} & options.keys()
    yield from _command_of((*(filled or ["echo"]), *([UNKNOWN] if appends else [])))


def _find(command: Command) -> Iterator[Inner]:
    words = command.arguments
    for start, word in enumerate(words, 1):
        if word in ("-exec", "-execdir", "-ok", "-okdir"):
            ends = (
                end
                for end in range(start, len(words))
                if words[end] == ";" or words[end - 1 : end + 1] == ("{}", "+")
            )
            yield from _command_of(_filled_in(words[start : next(ends, None)], "{}"))
            _require(words[:start].count(word) < 10)
    _require(UNKNOWN not in words)


def _shell(command: Command) -> Iterator[Inner]:
    options, words = _take_options(command.arguments, _SHELL)
    # Without a script or a file, it runs its input.
    _require(words and words[0] != UNKNOWN)
    # The value of -o is the next word, even where letters follow the o.
    is_apart = "pipefail" in command.arguments[: -len(words)]
    _require("-o" not in options or (options["-o"] == "pipefail" and is_apart))
    if "-c" in options:
        yield words[0]
        _require(command.program in ("bash", "sh"))
    else:
        _require(not words[0].startswith(("/dev/", "/proc/")))


def _eval(command: Command) -> Iterator[Inner]:
    words = _take_options(command.arguments, _Options())[1]
    yield " ".join("$_" if word == UNKNOWN else word for word in words)
    _require(UNKNOWN not in words)


def _take_options(words: Words, known: _Options) -> tuple[dict[str, str], Words]:
    flags, valued = known.flags.split(), known.valued.split()
    options: dict[str, str] = {}
    rest = list(reversed(words))
    while rest and rest[-1].startswith(("-", "+")) and (word := rest.pop()) != "--":
        is_long = word.startswith("--")
        name, _, attached = word.partition("=") if is_long else (word[:2], "", word[2:])
        if name in valued:
            _require(name not in options and (attached or (rest and "=" not in word)))
            options[name] = attached or rest.pop()
        else:
            _require(name in flags and not (is_long and attached) and len(attached) < 20)
            options[name] = ""
            rest += [f"-{attached}"] if attached else []
    _require(UNKNOWN not in options.values())
    return options, tuple(reversed(rest))


def _command_of(words: Words, assignments: Words = ()) -> Iterator[Command]:
    if words:
        _require(not words[0].startswith("-"))  # Some wrappers take options there too.
        yield Command(assignments, words[0], words[1:])


def _filled_in(words: Words, placeholder: str) -> Words:
    return tuple(UNKNOWN if placeholder in word else word for word in words)


def _require(condition: object) -> None:
    if not condition:
        raise _Unclear


_UNWRAPPERS: dict[str, Callable[[Command], Iterator[Inner]]] = {
    **dict.fromkeys(_PREFIXES, _prefixed),
    **dict.fromkeys(_SHELLS, _shell),
    "xargs": _xargs,
    "find": _find,
    "eval": _eval,
}
