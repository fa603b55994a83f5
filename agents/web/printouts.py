"""How a shell call reads, from its stored result."""

from dataclasses import dataclass

from agents.shell import texts

_EXITED, _STOPPED = (text.partition("{")[0] for text in (texts.EXITED, texts.STOPPED))


@dataclass(frozen=True, slots=True)
class Printout:
    # Such as "Exit status 1.". Empty where the result is the kernel's and not the command's.
    headline: str
    text: str
    is_cut: bool

    @property
    def status(self) -> str:
        return self.headline.removeprefix(_EXITED)[:-1] if self.headline.startswith(_EXITED) else ""


def printout_of(start: str, end: str, limit: int) -> Printout:
    """``start`` has one character more than ``limit``. Of a long output, the end says most."""
    headline, _, text = start.partition("\n\n")
    if not headline.startswith((_EXITED, _STOPPED)):
        headline, text = "", start
    if len(start) <= limit:
        return Printout(headline, text, is_cut=False)
    return Printout(headline, end[-(limit - len(headline) - 2) :], is_cut=True)
