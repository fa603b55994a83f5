"""How far a run has come. Faults are spread over its turns, and users go on until the last one."""

import threading


class Pace:
    def __init__(self, turns: int, faults: int) -> None:
        self.turns_wanted, self.faults_wanted = turns, faults
        self.turns = self.faults = 0
        # Far more than a sound run needs.
        self.seconds_allowed = 120 + turns + 10 * faults
        # Once this is set, every thread drops what it is doing.
        self.halted = threading.Event()
        self._lock = threading.Lock()

    @property
    def wants_more(self) -> bool:
        return bool(self.shortfalls()) and not self.halted.is_set()

    def count(self, *, turns: int = 0, faults: int = 0) -> None:
        with self._lock:
            self.turns += turns
            self.faults += faults

    def await_fault(self, number: int) -> bool:
        """Wait until that fault is due. False if the run was halted instead."""
        while self.turns < number * self.turns_wanted // self.faults_wanted:
            if self.halted.wait(0.05):
                break
        return not self.halted.is_set()

    def shortfalls(self) -> list[str]:
        counts = [
            ("turns", self.turns, self.turns_wanted),
            ("faults", self.faults, self.faults_wanted),
        ]
        return [f"{done} of {wanted} {name}" for name, done, wanted in counts if done < wanted]
