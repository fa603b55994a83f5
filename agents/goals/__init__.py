"""Goals: an agent works turn after turn until a separate check finds an objective met.

``pursuit`` decides between turns, ``prompting`` shapes the prompts, and ``spending`` stops a turn.
A claim goes through ``tools`` to a checking frame, whose end comes back through ``verdicts``.
"""
