"""Goals: an agent works turn after turn until a separate check finds an objective met.

``pursuit`` decides between turns, ``briefing`` shapes the prompts, and ``spending`` stops a turn.
A claim goes through ``claims`` to a checking frame, whose end comes back through ``verdicts``.
"""
