"""What goes wrong. Each fault mends what it broke, as a supervisor would, and counts if it hit."""

import random
import signal
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from subprocess import TimeoutExpired

import redis

from benchmarks.chaos.installation import LEASE_SECONDS, Installation
from benchmarks.chaos.outside import Outside
from benchmarks.chaos.pace import Pace
from tests.rig.processes import Process
from tests.rig.servers import Server

CELERY_QUEUE = "signoff"
# How long a fault waits for a wake-up or a stream to strike, and how often it tries.
_AMBUSH_SECONDS = 5
_TRIES = 6
# Longer than a process may take to drain.
_STOP_SECONDS = 55


@dataclass(frozen=True)
class Fault:
    kind: str
    # What no other fault may touch meanwhile.
    target: object
    # Given a number from 0 to 1 for how long it lasts. False if it found nothing to strike.
    strike: Callable[[float], bool]


class Saboteur:
    """Several threads may ``work`` at once, so that faults overlap."""

    def __init__(self, site: Installation, outside: Outside, pace: Pace, seed: int) -> None:
        self.struck: Counter[str] = Counter()
        self.trouble: Counter[str] = Counter()
        self._site, self._outside, self._pace = site, outside, pace
        self._chance = random.Random(f"{seed} faults")
        self._deck = iter(list(zip(range(pace.faults_wanted), self._deal(), strict=False)))
        self._locks: dict[object, threading.Lock] = defaultdict(threading.Lock)
        self._tally = threading.Lock()

    def work(self) -> None:
        for number, (fault, length) in self._deck:
            if not self._pace.await_fault(number):
                return
            with self._locks[fault.target]:
                hit = any(fault.strike(length) for _ in range(_TRIES))
            with self._tally:
                if hit:
                    self.struck[fault.kind] += 1
                else:
                    self.trouble[f"{fault.kind} found nothing to strike"] += 1
            self._pace.count(faults=1)

    def revive(self, process: Process) -> None:
        if not process.running:
            self.trouble[f"{process.log_path.stem} exited by itself"] += 1
            self._start(process)

    def _deal(self) -> Iterator[tuple[Fault, float]]:
        """Every kind once, in a random order, and then again."""
        for _ in range(self._pace.faults_wanted):
            faults = self._cluster_faults() if self._site.workers else self._embedded_faults()
            self._chance.shuffle(faults)
            yield from ((fault, self._chance.random()) for fault in faults)

    def _embedded_faults(self) -> list[Fault]:
        web = self._site.web
        return [
            Fault("kill server", web, partial(self._kill, web)),
            Fault("pause server", web, partial(self._pause, web)),
            Fault("restart server", web, partial(self._restart, web)),
            Fault("cut stream", self._outside, self._cut_stream),
        ]

    def _cluster_faults(self) -> list[Fault]:
        web, postgres, broker = self._site.web, self._site.postgres, self._site.redis
        killed, paused = self._chance.choices(self._site.workers, k=2)
        return [
            Fault("kill worker", killed, partial(self._kill, killed)),
            Fault("pause worker", paused, partial(self._pause, paused)),
            Fault("kill web", web, partial(self._kill, web)),
            Fault("rolling restart", self._site, self._roll),
            Fault("restart PostgreSQL", postgres, partial(self._bounce, postgres, signal.SIGINT)),
            Fault("crash PostgreSQL", postgres, partial(self._bounce, postgres, signal.SIGQUIT)),
            Fault("restart Redis", broker, partial(self._bounce, broker, signal.SIGKILL)),
            Fault("flush Redis", broker, self._flush),
            Fault("drop wake-ups", broker, partial(self._waylay_wake_ups, 0)),
            Fault("double wake-ups", broker, partial(self._waylay_wake_ups, 2)),
            Fault("cut stream", self._outside, self._cut_stream),
        ]

    def _kill(self, process: Process, length: float) -> bool:
        self.revive(process)
        process.kill()
        self._pace.halted.wait(length / 2)
        return self._start(process)

    def _pause(self, process: Process, length: float) -> bool:
        """The sweeper may take a second more than the lease to find what the process held."""
        self.revive(process)
        process.send(signal.SIGSTOP)
        self._pace.halted.wait(LEASE_SECONDS + 0.5 + length * 1.5)
        process.send(signal.SIGCONT)
        return True

    def _restart(self, process: Process, _: float) -> bool:
        name = process.log_path.stem
        try:
            if status := process.stop(timeout=_STOP_SECONDS):
                self.trouble[f"{name} answered SIGTERM with status {status}"] += 1
        except TimeoutExpired:
            self.trouble[f"{name} was still there {_STOP_SECONDS} s after SIGTERM"] += 1
        return self._start(process)

    def _roll(self, length: float) -> bool:
        for process in self._site.processes:
            with self._locks[process]:
                self._restart(process, length)
        return True

    def _bounce(self, server: Server, number: signal.Signals, length: float) -> bool:
        """SIGINT is PostgreSQL's fast shutdown, and SIGQUIT its immediate one."""
        server.process.stop(number)
        self._pace.halted.wait(length * 1.5)
        server.start()
        return True

    def _flush(self, _: float) -> bool:
        with redis.Redis.from_url(self._site.redis.url) as client:
            return bool(client.flushall())

    def _waylay_wake_ups(self, copies: int, length: float) -> bool:
        """Compete with the workers for Celery's messages, then put so many copies of each back."""
        with redis.Redis.from_url(self._site.redis.url, socket_timeout=None) as client:
            taken: list[bytes | str] = []
            for _ in range(1 + round(length * 3)):
                if popped := client.brpop([CELERY_QUEUE], 1 if taken else _AMBUSH_SECONDS):
                    taken.append(popped[1])
            for message in taken * copies:
                client.lpush(CELERY_QUEUE, message)
        return bool(taken)

    def _cut_stream(self, _: float) -> bool:
        return self._outside.cut_stream(_AMBUSH_SECONDS)

    def _start(self, process: Process) -> bool:
        """A process that starts while another fault has its database away may exit."""
        for _ in range(_TRIES):
            process.start()
            try:
                process.wait_for_line("is ready")
            except AssertionError:
                if process.running:
                    raise
            else:
                return True
        raise RuntimeError(f"A process does not start any more: see {process.log_path}.")
