"""One run: start a site, let users and faults loose on it, let it come to rest, and check."""

import json
import threading
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from benchmarks.chaos.checks import Finding, check
from benchmarks.chaos.client import Client
from benchmarks.chaos.faults import Saboteur
from benchmarks.chaos.installation import Installation, install
from benchmarks.chaos.outside import Outside
from benchmarks.chaos.pace import Pace
from benchmarks.chaos.record import Record, read_back
from benchmarks.chaos.trouble import find_trouble
from benchmarks.chaos.users import use_site
from tests.scripted import ScriptedServer

MAX_USERS = 10
FAULTS_AT_ONCE = 2


@dataclass(frozen=True)
class Options:
    shape: str = "cluster"
    seed: int = 1
    turns: int = 1000
    faults: int = 200
    without_fence: bool = False


@dataclass(frozen=True)
class Result:
    record: Record
    faults: Counter[str]
    findings: list[Finding]
    trouble: Counter[str]
    seconds: float
    versions: dict[str, str]


def run(options: Options, directory: Path) -> Result:
    began = time.monotonic()
    record, pace = Record(), Pace(options.turns, options.faults)
    with (
        ScriptedServer() as server,
        install(directory, options.shape, server, fenced=not options.without_fence) as site,
    ):
        saboteur = Saboteur(site, Outside(server, options.seed), pace, options.seed)
        _play(site, saboteur, pace, record, options.seed)
        for process in site.processes:
            saboteur.revive(process)
        read_back(record, Client(site, threading.Event()).get, server.effects)
        findings = check(record) + [Finding("run cut short", text) for text in pace.shortfalls()]
        trouble = find_trouble(record, site.logs, server.violations) + saboteur.trouble
        versions = site.versions()
    if findings or trouble:
        (directory / "record.json").write_text(json.dumps(asdict(record)))
    return Result(record, saboteur.struck, findings, trouble, time.monotonic() - began, versions)


def _play(site: Installation, saboteur: Saboteur, pace: Pace, record: Record, seed: int) -> None:
    jobs = [saboteur.work] * FAULTS_AT_ONCE + [
        partial(use_site, f"u{number}", Client(site, pace.halted), pace, record, seed)
        for number in range(min(MAX_USERS, 3 + pace.turns_wanted // 10))
    ]
    with ThreadPoolExecutor(len(jobs)) as pool:
        try:
            futures = [pool.submit(job) for job in jobs]
            for future in wait(futures, pace.seconds_allowed, FIRST_EXCEPTION).done:
                future.result()
        finally:
            pace.halted.set()
