"""Time searching, listing, exporting and deleting sessions, on SQLite or a throwaway PostgreSQL."""

import argparse
import os
import random
import sqlite3
import statistics
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from tests.rig.servers import Postgres

PROSE = " ".join(path.read_text() for path in sorted(Path(__file__).parents[1].glob("docs/*.md")))
# Few of a model's answers are all ASCII, which is read several times faster.
ACCENTED = " \u2014 it\u2019s caf\xe9"
ABSENT = "zzzq"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true")
    args = parser.parse_args()
    with ExitStack() as stack:
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        if args.postgresql:
            postgres = stack.enter_context(Postgres(fsync=True))
            os.environ["DATABASE_URL"] = postgres.url(postgres.create_database())
        os.environ.update(
            DJANGO_SETTINGS_MODULE="signoff.settings",
            SIGNOFF_DATA_DIR=stack.enter_context(tempfile.TemporaryDirectory()),
            SIGNOFF_LOG_LEVEL="WARNING",
        )
        import django

        django.setup()
        random.seed(1)
        measure()


def measure():
    from django.db import connection

    from agents.deleting.actions import delete_session
    from agents.exporting.downloads import Export
    from agents.listing.groups import read_sidebar
    from agents.listing.lists import after, listed_for
    from agents.listing.searching import find_sessions
    from agents.models import Agent
    from signoff.accounts.members import add_member
    from signoff.db.migrating import prepare_database

    def search(member, word):
        return find_sessions(member, listed_for(member), [word], 30)

    prepare_database()
    light, heavy = add_member("light", "bench"), add_member("heavy", "bench")
    Agent.objects.create(team=light.team, name="bench")
    add_sessions(light, 100, turns=10)
    report("search that misses, in 100 sessions", partial(search, light, ABSENT))
    add_sessions(heavy, 2000, turns=10)
    connection.cursor().execute("ANALYZE")
    report("the same, beside another person's 2,000", partial(search, light, ABSENT))
    covered = 2000 - after(listed_for(heavy), search(heavy, ABSENT).cursor).count()
    report(f"search that misses, in {covered} of 2,000", partial(search, heavy, ABSENT))
    report("search for a common word, in 2,000", partial(search, heavy, "approval"))
    report("sidebar, of 2,000", partial(read_sidebar, heavy))
    long = add_sessions(heavy, 1, turns=5000)
    report("JSON of 10,000 messages", lambda: sum(map(len, Export(long, "json"))), 1)
    report("Markdown of 10,000 messages", lambda: sum(map(len, Export(long, "markdown"))), 1)
    report("deleting 10,000 messages", partial(delete_session, long.id, by=None), 1)
    compare_with_index()
    connection.close()


def compare_with_index():
    """The least that an index like memory's would cost each answer: its terms, and no disk."""
    from agents.listing.excerpts import fold
    from agents.memory.terms import terms_of_note

    answers, database = [answer() for _ in range(1000)], sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE said USING fts5(terms)")

    def index():
        for text in answers:
            with database:
                database.execute("INSERT INTO said VALUES (?)", [" ".join(terms_of_note(text))])

    report("indexing 1,000 answers", index)
    report("matching 1,000 answers without an index", lambda: [ABSENT in fold(a) for a in answers])


def add_sessions(member, count, *, turns):
    from agents.actions import start_session
    from benchmarks.histories import add_history

    for _ in range(count):
        session = start_session(member, "bench", title="Bench")
        pairs = ((("user", prose(200)), ("assistant", answer())) for _ in range(turns))
        session.last_seq = add_history(session, [message for pair in pairs for message in pair])
    return session


def answer():
    return prose(1800) + ACCENTED


def prose(characters):
    start = random.randrange(len(PROSE) - characters)
    return PROSE[start : start + characters]


def report(name, job, passes=5):
    seconds = []
    for _ in range(passes):
        started = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - started)
    print(f"{name}: {statistics.median(seconds) * 1000:,.0f} ms")


if __name__ == "__main__":
    main()
