"""Spares deep stacks a system call at every step.

CPython keeps frames in chunks of 16 KB, and unmaps a chunk as soon as it is empty. Django under
pytest crosses such an edge thousands of times in a test, which took a twentieth of the suite's CPU.
"""

import threading


def with_room(function, *arguments):
    """This frame is made so large that its chunk has room for all that it calls."""
    return function(*arguments)


with_room.__code__ = with_room.__code__.replace(co_stacksize=2**15)


def give_threads_room():
    start = threading.Thread._bootstrap_inner
    threading.Thread._bootstrap_inner = lambda thread: with_room(start, thread)
