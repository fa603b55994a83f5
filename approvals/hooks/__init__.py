"""Outside code that checks calls and follows turns. These names are what a package uses."""

from approvals.hooks.interface import Ask, Deny, Event, ProposedCall, hook

__all__ = ["Ask", "Deny", "Event", "ProposedCall", "hook"]
