"""Calls to language models, through ``retry.complete``. Nothing here touches the database."""
