class Trouble(Exception):
    """A request had no effect. The message is Signoff's own, so it may be shown and stored."""


class Lost(Trouble):
    """A request was sent, and what became of it cannot be told."""


class Refusal(Exception):
    """The server answered with an error. The message is the server's."""
