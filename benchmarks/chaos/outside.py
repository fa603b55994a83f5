"""The model and the tools.

A user's message or a sub-agent's prompt names a job, as ``[job u1s2m3]``. The seed and that name
give the job's rounds. The model marks each round that it takes, as ``[u1s2m3 #0]``, and summaries
keep all marks. So it needs no memory, and never takes a round again that a history holds: each
``ref`` that reaches a tool stands for one intended effect.
"""

import asyncio
import random
import re
import threading
from dataclasses import dataclass, replace
from typing import Any

from tests.scripted import ModelRequest, ScriptedServer, calls, say
from tests.scripted.replies import Answer

AGENT = "support"
TOOLS = ("lookup", "notify", "refund")
REPEATABLE = ("lookup",)
ASKING = ("refund",)

MAX_DEPTH = 3
_WEIGHTS = {"lookup": 5, "notify": 5, "refund": 3, "ask_user": 1, "frame": 2.5, "task": 1.2}
_JOB = re.compile(r"\[job ([\w.]+)\]")
_ROUND = re.compile(r"\[([\w.]+) #(\d+)\]")
_UNKNOWN = "The outcome is unknown"

Call = tuple[str, dict[str, Any]]


@dataclass(frozen=True)
class Delay:
    """In place of a ``Hold``: time in which a fault can land on a stream or a tool."""

    longest_seconds: float

    async def pause(self) -> None:
        await asyncio.sleep(random.uniform(0, self.longest_seconds))


class Outside:
    def __init__(self, server: ScriptedServer, seed: int) -> None:
        self._seed = seed
        self._cut_wanted = threading.Semaphore(0)
        self._cut_made = threading.Event()
        self._cut_prompts: set[int] = set()
        server.respond_with(self._respond)
        server.tool("lookup", "A long page. " * 140, hold=Delay(0.3))
        server.tool("notify", "Sent.", hold=Delay(0.4))
        server.tool("refund", "Refunded.", hold=Delay(0.4))

    def cut_stream(self, timeout: float) -> bool:
        """Cut the next stream half way. False if there was none in that time."""
        self._cut_made.clear()
        self._cut_wanted.release()
        return self._cut_made.wait(timeout) or not self._cut_wanted.acquire(blocking=False)

    def _respond(self, request: ModelRequest) -> Answer:
        messages = request.messages
        answer = self._go_on(messages) if request.tools else _summarise(messages)
        # No prompt is cut twice, or its retries might run out and fail the turn by rights.
        prompt = hash(tuple(messages))
        cut = prompt not in self._cut_prompts and self._cut_wanted.acquire(blocking=False)
        if cut:
            self._cut_prompts.add(prompt)
            self._cut_made.set()
        return replace(answer, usage=(len(request.raw) // 4, 20, 0), hold=Delay(0.35), cut=cut)

    def _go_on(self, messages: list[tuple[str, str]]) -> Answer:
        if again := self._calls_to_retry(messages):
            return calls(*again, text="That may not have gone through. Trying once more.")
        jobs, last_rounds = _read_marks(messages)
        for job in jobs:
            rounds, number = self._plan(job), last_rounds.get(job, -1) + 1
            # A summary also names the jobs that this frame gave to others.
            if _depth(job) == min(map(_depth, jobs)) and number < len(rounds):
                return calls(*rounds[number], text=f"[{job} #{number}] Working on the next part.")
        return say(f"All is done, up to {jobs[-1]}.")

    def _calls_to_retry(self, messages: list[tuple[str, str]]) -> list[Call]:
        """Those of a round that has just ended whose outcome is unknown."""
        results: list[str] = []
        for role, text in reversed(messages):
            if role == "tool":
                results.insert(0, text)
            elif role == "assistant" and results and (mark := _ROUND.match(text)):
                asked = zip(self._plan(mark[1])[int(mark[2])], results, strict=True)
                return [call for call, result in asked if result.startswith(_UNKNOWN)]
            else:
                break
        return []

    def _plan(self, job: str) -> list[list[Call]]:
        chance = random.Random(f"{self._seed} {job}")
        kinds = [k for k in _WEIGHTS if _depth(job) < MAX_DEPTH or k not in ("frame", "task")]
        weights = [_WEIGHTS[kind] for kind in kinds]
        rounds = []
        for number in range(chance.choice([1, 1, 1, 2] if _depth(job) else [0, 1, 1, 1, 2])):
            chosen = chance.choices(kinds, weights, k=chance.choice([1, 1, 1, 1, 2, 3]))
            rounds.append([_call(kind, f"{job}.r{number}c{n}") for n, kind in enumerate(chosen)])
        return rounds


def job_text(name: str) -> str:
    return f"[job {name}] Please see to it."


def _call(kind: str, ref: str) -> Call:
    if kind in TOOLS:
        return kind, {"ref": ref}
    if kind == "ask_user":
        return kind, {"title": ref, "question": "Which one?"}
    options = {"agent": AGENT, "title": ref, "background": kind == "task"}
    return "delegate", {"prompt": job_text(ref), **options}


def _summarise(messages: list[tuple[str, str]]) -> Answer:
    jobs, last_rounds = _read_marks(messages)
    marks = [f"[job {job}]" for job in jobs] + [f"[{j} #{n}]" for j, n in last_rounds.items()]
    return say(" ".join(["So far:", *marks]))


def _read_marks(messages: list[tuple[str, str]]) -> tuple[list[str], dict[str, int]]:
    text = "\n".join(text for _, text in messages)
    rounds = sorted((job, int(number)) for job, number in _ROUND.findall(text))
    return list(dict.fromkeys(_JOB.findall(text))), dict(rounds)


def _depth(job: str) -> int:
    return job.count(".")
