"""Measure one system in an empty database, and print one line of JSON."""

import argparse
import asyncio
import json

from benchmarks.speed import scenarios
from benchmarks.speed.ours import signoff
from benchmarks.speed.peers import PEERS

SYSTEMS = {"signoff": signoff, **PEERS}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=SYSTEMS)
    parser.add_argument("dsn")
    parser.add_argument("url", help="the base URL of benchmarks.model_server")
    parser.add_argument("scenarios", nargs="+", choices=scenarios.SCENARIOS)
    args = parser.parse_args()
    measuring = scenarios.measure(SYSTEMS[args.system], args.dsn, args.url, args.scenarios)
    print(json.dumps(asyncio.run(measuring)))
