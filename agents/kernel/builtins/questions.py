from typing import Annotated

from pydantic import Field

from agents.kernel.builtins.base import Scope, kernel_tool
from agents.kernel.gate import gate
from agents.tools.base import Arguments

NOBODY_PRESENT = (
    "Nobody is present to answer: this session is unattended. Go on with your best judgement, "
    "and say what you assumed."
)


class Question(Arguments):
    title: str = Field(description="A few words.", max_length=200)
    question: str = Field(min_length=1, max_length=10_000)
    suggestions: list[Annotated[str, Field(max_length=500)]] = Field(
        default=[], description="Likely answers, to pick with one click.", max_length=10
    )


@kernel_tool
def ask_user(scope: Scope, arguments: Question) -> str | None:
    """Ask the user a question and wait for the answer."""
    if scope.change.session.unattended:
        return NOBODY_PRESENT
    gate().ask_question(scope.change, scope.frame, scope.call)
    return None
