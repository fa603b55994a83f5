"""A frame's prompt, kept from round to round, and how much of the model's window it fills."""

from agents.context.cache import same_history, shape_of
from agents.context.history import History
from agents.context.prompt import Opening, build_prompt
from agents.context.rendering import Rendering, View
from agents.context.sizes import estimate_tokens
from agents.models import ModelCall
from agents.providers.types import Prompt

# Below this share of our estimate, a provider's count means that it dropped part of the prompt.
_CREDIBLE_SHARE = 0.4


def is_undercounted(call: ModelCall) -> bool:
    reported = call.input_tokens
    return reported is not None and reported < call.estimated_tokens * _CREDIBLE_SHARE


class Window:
    rendering: Rendering
    opening: Opening
    tail: str

    def __init__(self) -> None:
        # The frame's last answered request. The provider's count for it anchors the estimate.
        self.last_call: ModelCall | None = None
        self.overflows = 0
        # After a compaction that failed or freed too little, the size at which to try again.
        self.compact_from_tokens = 0
        self.forget()

    def forget(self) -> None:
        self.rendering = Rendering(View(None, 0, 0))
        self.opening = Opening("", ())
        self.tail = ""

    def render(self, history: History, view: View) -> None:
        if view != self.rendering.view:
            self.rendering = Rendering(view)
        self.rendering.extend(history)

    def surround(self, opening: Opening, tail: str) -> None:
        if opening != self.opening:  # Otherwise keep the one that has been measured.
            self.opening = opening
        self.tail = tail

    @property
    def prompt(self) -> Prompt:
        return build_prompt(self.opening, self.rendering, self.tail)

    @property
    def shape(self) -> str:
        return shape_of(self.opening, self.rendering.view)

    @property
    def size(self) -> int:
        return self.rendering.view.window

    @property
    def estimate(self) -> int:
        return self.opening.tokens + self.rendering.tokens + estimate_tokens(self.tail)

    @property
    def tokens(self) -> int:
        """What the provider last reported, plus an estimate of what came since."""
        last = self.last_call
        if last is None or last.input_tokens is None or is_undercounted(last):
            return self.estimate
        # A model reads the prompt again after each search, and the count is the sum of all that.
        if last.searches or not same_history(last.shape, self.shape):
            return self.estimate
        return last.input_tokens + self.estimate - last.estimated_tokens
