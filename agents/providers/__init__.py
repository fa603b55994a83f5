"""Calls to language models. Nothing here touches the database."""

from agents.providers.retry import complete

__all__ = ["complete"]
