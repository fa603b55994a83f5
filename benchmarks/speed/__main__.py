"""Measure Signoff and its peers, interleaved, on one PostgreSQL with fsync on."""

import argparse
import json
import statistics
import subprocess
import sys
from collections import defaultdict

from benchmarks.machine import describe_machine, model_server, print_table
from benchmarks.speed.one import SYSTEMS
from benchmarks.speed.scenarios import SCENARIOS
from tests.rig.servers import Postgres

# The figure, its heading, the factor by which it is shown, and whether less is better.
ROWS = [
    ("short_cpu_ms", "CPU ms per round, no history", 1, True),
    ("long_cpu_ms", "CPU ms per round, 400 messages of 1 KB", 1, True),
    ("rounds_per_s", "rounds per second, 32 sessions", 1, False),
    ("bytes", "MB stored per 200 rounds", 1e-6, True),
]
PACKAGES = ["langgraph", "pydantic-ai-slim", "dbos", "agno"]
PASS_SECONDS = 900


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--peers-python", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--passes", type=int, default=3)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    args = parser.parse_args()
    samples = defaultdict(list)
    with Postgres(fsync=True) as postgres, model_server() as url:
        for _ in range(args.passes):
            for system in args.systems:
                python = sys.executable if system == "signoff" else args.peers_python
                samples[system].append(measure(python, system, postgres, url))
                print(system, samples[system][-1], file=sys.stderr)
        version = postgres.execute("SHOW server_version")[0][0].split()[0]
    report(samples)
    print(f"\nMedian of {args.passes} passes. {describe_machine()}, PostgreSQL {version}.")
    print(peer_versions(args.peers_python))


def measure(python: str, system: str, postgres: Postgres, url: str) -> dict[str, float]:
    database = postgres.create_database()
    command = [python, "-m", "benchmarks.speed.one", system, postgres.url(database), url]
    output = subprocess.check_output([*command, *SCENARIOS], text=True, timeout=PASS_SECONDS)
    postgres.drop_database(database)
    return json.loads(output.splitlines()[-1])


def report(samples: dict[str, list[dict[str, float]]]) -> None:
    compared = "signoff" in samples and len(samples) > 1
    table = [["", *samples, *["against the best peer"] * compared]]
    for figure, heading, factor, less_is_better in ROWS:
        medians = {
            system: statistics.median(sample[figure] for sample in passes) * factor
            for system, passes in samples.items()
        }
        row = [heading, *(f"{median:.3g}" for median in medians.values())]
        if compared:
            ours = medians.pop("signoff")
            if less_is_better:
                row.append(f"{min(medians.values()) / ours:.1f} times less")
            else:
                row.append(f"{ours / max(medians.values()):.1f} times more")
        table.append(row)
    print_table(table)


def peer_versions(python: str) -> str:
    program = (
        "from importlib.metadata import version;"
        f"print(', '.join(f'{{name}} {{version(name)}}' for name in {PACKAGES}))"
    )
    return subprocess.check_output([python, "-c", program], text=True).strip()


if __name__ == "__main__":
    main()
