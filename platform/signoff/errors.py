"""Errors that a person or a program is meant to read.

An action raises one of these. The API shows it as an RFC 9457 problem, a page as a message and
the command line as one line on standard error.
"""

from typing import Any, ClassVar


class Problem(Exception):
    """``code`` is stable. ``detail`` names the cause and says what to do about it."""

    status: ClassVar[int] = 400
    retryable: ClassVar[bool] = False

    def __init__(self, code: str, detail: str, *, field: str | None = None) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.field = field
        self.extensions: dict[str, Any] = {}  # Further members of the API's answer.


class Invalid(Problem):
    status = 400


class Forbidden(Problem):
    status = 403


class NotFound(Problem):
    """Also stands for whatever the caller may not know of."""

    status = 404

    def __init__(self, what: str) -> None:
        super().__init__("not_found", f"There is no such {what}.")


class Conflict(Problem):
    status = 409


class TooLarge(Problem):
    status = 413


class TooMany(Problem):
    status = 429
    retryable = True

    def __init__(self, code: str, detail: str, *, retry_after_seconds: int) -> None:
        super().__init__(code, detail)
        self.retry_after_seconds = retry_after_seconds


class Unavailable(Problem):
    status = 503
    retryable = True
