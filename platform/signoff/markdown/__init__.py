"""Markdown as HTML: a model's answer, one that is still being written, and a text to approve."""
