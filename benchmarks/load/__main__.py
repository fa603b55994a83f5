"""Put real processes under load. A scenario fails if any turn does, or if a socket misses text."""

import argparse
import asyncio
import signal

from benchmarks.load.scenarios import SCENARIOS
from benchmarks.machine import describe_machine
from benchmarks.model_server import allow_many_sockets


async def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/load", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    parser.add_argument("--scale", type=int, default=1, help="multiplies every size")
    args = parser.parse_args()
    allow_many_sockets()
    # So that the servers are stopped, as they are on Ctrl-C.
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, asyncio.current_task().cancel)
    print(describe_machine())
    for name in args.only:
        async for what, figure in SCENARIOS[name](args.scale):
            print(f"| {what} | {figure} |", flush=True)


if __name__ == "__main__":
    asyncio.run(main())
