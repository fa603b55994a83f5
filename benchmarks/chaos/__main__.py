import argparse
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from benchmarks.chaos.report import write_report
from benchmarks.chaos.run import Options, run

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
DESCRIPTION = """\
Run a mixed workload while its processes and servers fail, then check that nothing was lost, stuck
or repeated. The seed fixes the jobs and the order of the faults, but not their timing. The exit
status is 1 if the checker finds anything."""


def parse_options() -> Options:
    parser = argparse.ArgumentParser("scripts/chaos", description=DESCRIPTION)
    add = parser.add_argument
    add("--shape", choices=["cluster", "embedded"], default=Options.shape)
    add("--seed", type=int, default=Options.seed)
    add("--turns", type=int, default=Options.turns, help="at least so many (%(default)s)")
    add("--faults", type=int, default=Options.faults, help="spread over the turns (%(default)s)")
    add("--without-fence", action="store_true", help="let a worker write after losing its lease")
    options = Options(**vars(parser.parse_args()))
    if options.turns < 1 or options.faults < 0:
        parser.error("--turns must be at least 1, and --faults at least 0.")
    if options.without_fence and options.shape != "cluster":
        parser.error("--without-fence needs the cluster: a lone process has no rival.")
    return options


def stop(number: int, _: object) -> None:
    """The children have sessions of their own, so only an orderly exit ends them."""
    for each in STOP_SIGNALS:
        signal.signal(each, lambda *_: print("Still cleaning up.", file=sys.stderr))
    sys.exit(128 + number)


def main() -> int:
    options = parse_options()
    for number in STOP_SIGNALS:
        signal.signal(number, stop)
    directory = Path(tempfile.mkdtemp(prefix="signoff-chaos-"))
    print(f"Logs and the record go to {directory}, and stay if anything is wrong.", file=sys.stderr)
    result = run(options, directory)
    print(write_report(options, result))
    if not result.findings and not result.trouble:
        shutil.rmtree(directory)
    return 1 if result.findings else 0


sys.exit(main())
