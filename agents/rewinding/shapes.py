"""Rewinds as programs see them."""

from typing_extensions import TypedDict


class RewoundData(TypedDict):
    before_turn: str
    turns: list[str]
    """Those that were rewound. Empty if only files were put back."""
    summaries: list[str]
    """Those that no longer hold."""
    restored: list[str]
    """The paths of the files that were put back."""
    files_left: int
    """How many files stay changed."""
    effects: int
    """How many calls had, or may have had, an effect that cannot be undone."""
    by: str
