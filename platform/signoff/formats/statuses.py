"""The names of HTTP statuses, the same on every version of Python."""

from http import HTTPStatus

# RFC 9110 renamed these four. Python has the new names only since 3.13.
_PHRASES = {status.value: status.phrase for status in HTTPStatus} | {
    413: "Content Too Large",
    414: "URI Too Long",
    416: "Range Not Satisfiable",
    422: "Unprocessable Content",
}


def status_phrase(status: int) -> str:
    """Empty for a status that has no name."""
    return _PHRASES.get(status, "")
