"""The access log, and a last guard against secrets in any log."""

import logging
import re
from typing import Any

logger = logging.getLogger("signoff.access")

_SECRET = re.compile(
    r"(?<=token=)[\w-]+"  # in a one-time link
    r"|(?<=signoff_)[\w-]{43}"  # an API token
    r"|(?<=://)[^\s/@:]*:[^\s/]+(?=@)"  # a password in a URL
)


class RedactingFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return _SECRET.sub("[hidden]", super().format(record))


def log_access(protocol: str, action: str, details: dict[str, Any]) -> None:
    """Daphne's action logger. It leaves out query strings, which may hold secrets."""
    path = details["path"].partition("?")[0]
    if protocol == "websocket":
        logger.debug("WebSocket %s %r", action, path)
        return
    routine = details["status"] < 400 and path.startswith(("/static/", "/healthz"))
    logger.log(
        logging.DEBUG if routine else logging.INFO,
        "%s %s %s %.0f ms",
        details["method"],
        path,
        details["status"],
        details["time_taken"] * 1000,
    )
