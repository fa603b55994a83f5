"""Log lines, as text or JSON, and a last guard against secrets in any of them.

A line's own fields go in ``extra={"fields": {...}}``. An exception, whether an argument or
``exc_info``, is shown without its text.
"""

import json
import logging
import re
import threading
from collections.abc import Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from signoff.monitoring.tracebacks import describe, format_traceback

logger = logging.getLogger("signoff.access")

MONITORING_PATHS = ("/healthz", "/readyz", "/metrics")

_SECRET = re.compile(
    r"(?<=token=)[\w-]+"  # in a one-time link
    r"|(?<=signoff_)[\w-]{43}"  # an API token
    r"|(?<=://)[^\s/@:]*:[^\s/]+(?=@)"  # a password in a URL
)
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
_ID_IN_PATH = re.compile(r"/(session|turn)s/([0-9a-f-]{36})(?=/|$)")

_bound: ContextVar[Mapping[str, object]] = ContextVar("log_ids")


def bind(**ids: object) -> None:
    """Name the session and turn in every line of this asyncio task, and of those that it starts."""
    _bound.set(ids)


class RedactingFormatter(logging.Formatter):
    """Text for people. Only a traceback takes more than one line."""

    def format(self, record: logging.LogRecord) -> str:
        line = f"{self.formatTime(record)} {record.levelname} {record.name}: {_message(record)}"
        fields = _fields(record)
        for name in ("session", "turn"):
            if name in fields and str(fields[name]) not in line:
                line += f" {name}={fields[name]}"
        return f"{line}\n{fields['traceback']}" if "traceback" in fields else line


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": _message(record),
        }
        return json.dumps(line | _fields(record), default=str)


class HasTraceback(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        return bool(record.exc_info)


def capture_stray_errors() -> None:
    """Log what Python itself would print to standard error, unguarded."""

    def log_thread(failure: threading.ExceptHookArgs) -> None:
        logging.getLogger(__name__).error("A thread failed.", exc_info=failure.exc_value)

    logging.captureWarnings(True)
    threading.excepthook = log_thread


def log_access(protocol: str, action: str, details: dict[str, Any]) -> None:
    """Daphne's action logger. It leaves out query strings, which may hold secrets."""
    path = details["path"].partition("?")[0]
    fields = {"path": path, **dict(_ID_IN_PATH.findall(path))}
    if protocol == "websocket":
        logger.debug("WebSocket %s %r", action, path, extra={"fields": fields})
        return
    method, status, duration_ms = details["method"], details["status"], details["time_taken"] * 1000
    fields |= {"method": method, "status": status, "duration_ms": round(duration_ms)}
    routine = status < 400 and path.startswith(("/static/", *MONITORING_PATHS))
    level = logging.DEBUG if routine else logging.INFO
    logger.log(
        level, "%s %s %s %.0f ms", method, path, status, duration_ms, extra={"fields": fields}
    )


def _message(record: logging.LogRecord) -> str:
    message = str(_described(record.msg))
    if record.args:
        args = record.args
        message %= args if isinstance(args, Mapping) else tuple(map(_described, args))
    if record.name == "asyncio":  # It goes on to quote the task's exception, or the arguments.
        message = re.split(r"[(<\n]", message, maxsplit=1)[0]
    return _hide_secrets(_CONTROLS.sub(" ", message).strip())


def _fields(record: logging.LogRecord) -> dict[str, object]:
    fields = {**_bound.get({}), **getattr(record, "fields", {})}
    if record.exc_info and (error := record.exc_info[1]):
        fields |= {"error": describe(error), "traceback": format_traceback(error)}
    return {
        name: _hide_secrets(value) if isinstance(value, str) else value
        for name, value in fields.items()
    }


def _described(value: object) -> object:
    return describe(value) if isinstance(value, BaseException) else value


def _hide_secrets(text: str) -> str:
    return _SECRET.sub("[hidden]", text)
