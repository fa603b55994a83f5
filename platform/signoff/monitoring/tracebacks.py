"""Errors as a log may show them.

An exception's text can quote anything: a row, a request's body, a key. So a log gets its type, its
codes and where it was raised, and gets the text only of kinds that are known to hold no data.
"""

import os
import traceback

from signoff.errors import Problem

_CAUSES_SHOWN = 10
# By name, so that describing an error imports no driver. PostgreSQL's own errors have a SQLSTATE
# and never get this far, which leaves those of the connection.
_SAFE_TEXT = {
    "builtins.ImportError",
    "builtins.NameError",
    "django.core.exceptions.ImproperlyConfigured",
    "django.template.exceptions.TemplateDoesNotExist",
    "kombu.exceptions.OperationalError",
    "psycopg.OperationalError",
    "redis.exceptions.ConnectionError",
    "redis.exceptions.TimeoutError",
}


def describe(error: BaseException) -> str:
    """One line, such as ``UniqueViolation: 23505 agent_name_unique``."""
    if type(error).__module__ == "django.db.utils" and error.__cause__:
        error = error.__cause__
    return ": ".join(filter(None, [type(error).__name__, _safe_detail(error)]))


def format_traceback(error: BaseException) -> str:
    """The error and then its causes, each with its frames."""
    chain = [error]
    while len(chain) < _CAUSES_SHOWN and (cause := _cause_of(chain[-1])):
        chain.append(cause)
    return "\nCaused by ".join(
        f"{describe(link)}\n{''.join(traceback.format_tb(link.__traceback__))}".rstrip()
        for link in chain
    )


def database_code(error: BaseException) -> str:
    """PostgreSQL's SQLSTATE or SQLite's name for an error, also when Django has wrapped it."""
    for link in (error, error.__cause__):
        if code := getattr(link, "sqlstate", None) or getattr(link, "sqlite_errorname", None):
            return str(code)
    return ""


def _safe_detail(error: BaseException) -> str:
    if code := database_code(error):
        diagnosis = getattr(error, "diag", None)
        names = [getattr(diagnosis, f"{part}_name", None) for part in ("column", "constraint")]
        return " ".join(filter(None, [code, *names]))
    if isinstance(error, Problem):
        return error.code
    if isinstance(error, OSError) and isinstance(error.errno, int) and error.errno > 0:
        return os.strerror(error.errno)
    if _SAFE_TEXT & {f"{kind.__module__}.{kind.__name__}" for kind in type(error).__mro__}:
        return " ".join(str(error).split())
    return ""


def _cause_of(error: BaseException) -> BaseException | None:
    if isinstance(error, BaseExceptionGroup):
        first: BaseException = error.exceptions[0]
        return first
    return error.__cause__ or (None if error.__suppress_context__ else error.__context__)
