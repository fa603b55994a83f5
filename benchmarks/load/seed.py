"""Fills a site's database. It runs as a process of its own, in the site's environment."""

import json
import sys
from uuid import UUID

import django


def people(names):
    from django.test import Client

    from signoff.accounts.members import add_member
    from signoff.accounts.tokens import create_token

    found = {}
    for name in names:
        member = add_member(name, "bench", role="admin" if name == "admin" else None)
        browser = Client()
        browser.force_login(member.user)
        found[name] = {"token": create_token(member), "cookie": browser.cookies["sessionid"].value}
    return found


def sessions(owner, count):
    from django.db import transaction

    from agents.actions import start_session
    from signoff.accounts.members import find_member

    member = find_member(owner, "bench")
    with transaction.atomic():
        return [str(start_session(member, "bench").id) for _ in range(count)]


def long_session(owner, count):
    """As the kernel leaves one: all but the latest hundred messages are under a summary."""
    from django.utils import timezone

    from agents.models import Frame, Session, Summary
    from benchmarks.histories import add_history

    session = Session.objects.get(id=sessions(owner, 1)[0])
    for _ in range(count // 100):
        add_history(session, [("user", "word " * 40), ("assistant", "word " * 200)] * 50)
    if count > 100:
        summary = Summary.objects.create(
            frame_id=session.id, covers=count - 100, text="word " * 400, applied_at=timezone.now()
        )
        Frame.objects.filter(id=session.id).update(summary=summary)
    return str(session.id)


def copies(count):
    """Of the only session in the database, with all its rows but the events."""
    from django.db import connection, transaction

    from agents.models import Call, Frame, Message, Runner, Session, Turn
    from approvals.models import Audience, Request, Requirement
    from signoff.db.rows import Writes
    from signoff.ids import new_id

    models = (Session, Runner, Turn, Frame, Message, Call, Request, Requirement, Audience)
    originals = [(model, values) for model in models for values in model.objects.values()]
    for done in range(0, count, 500):
        writes = Writes()
        for _ in range(min(500, count - done)):
            ids = {values["id"]: new_id() for _, values in originals if "id" in values}
            for model, values in originals:
                own = {k: ids.get(v, v) if isinstance(v, UUID) else v for k, v in values.items()}
                writes.insert(model(**own))
        with transaction.atomic():
            writes.flush()
    connection.cursor().execute("ANALYZE")  # As autovacuum would have by now.


def usage(model_calls, approvals):
    """The ledger of 90 days in which 50 users call 10 agents on 3 models, all evenly."""
    import random
    from collections import Counter
    from datetime import timedelta

    from django.db import connection, transaction
    from django.utils import timezone

    from approvals.budgets.ledger import FIGURES
    from approvals.models import Spend, Wait
    from signoff.accounts.models import Team
    from signoff.db.rows import Writes, make
    from signoff.ids import new_id

    pick, team, writes = random.Random(1), Team.objects.get().id, Writes()
    days = [timezone.now().date() - timedelta(n) for n in range(90)]
    sizes = {"user": 50, "agent": 10, "model": 3, "tool": 20, "rule": 10}
    names = {kind: [f"{kind}{n}" for n in range(size)] for kind, size in sizes.items()}
    counts = Counter()
    for n in range(model_calls):
        if n % 10 == 0:  # A turn has ten.
            day, user = pick.choice(days), pick.choice(names["user"])
            counts[day, f"turn:{new_id()}", "", "", ""] = 10
        agent, model = pick.choice(names["agent"]), pick.choice(names["model"])
        counts[day, f"user:{user}", agent, model, "idle" * (n % 50 == 0)] += 1
    each = dict(zip(FIGURES, (1, 9000, 300, 6000, 0, 9300, 15_000_000, 0), strict=True))
    for key, count in sorted(counts.items()):
        keys = dict(zip(("day", "account", "agent", "model", "cache_miss"), key, strict=True))
        writes.insert(make(Spend, team_id=team, **keys, **{f: n * count for f, n in each.items()}))
    for _ in range(approvals):
        keys = {kind: pick.choice(names[kind]) for kind in ("user", "agent", "tool", "rule")}
        waited = {"day": pick.choice(days), "milliseconds": int(pick.lognormvariate(12, 2))}
        writes.insert(make(Wait, id=new_id(), team_id=team, outcome="approved", **keys, **waited))
    with transaction.atomic():
        writes.flush()
    connection.cursor().execute("ANALYZE")
    return Spend.objects.exclude(model="").count()


def long_turn(turn_id, count):
    """Give an ended turn of one model call that many more."""
    from datetime import timedelta

    from agents.models import ModelCall
    from signoff.ids import new_id

    one = ModelCall.objects.filter(turn=turn_id).values().get()
    times = (one["created_at"] + timedelta(seconds=n) for n in range(count))
    more = (ModelCall(**one | {"id": new_id(), "created_at": time}) for time in times)
    ModelCall.objects.bulk_create(more, batch_size=1000)


def leases():
    from agents.models import Runner

    return Runner.objects.exclude(holder="").count()


if __name__ == "__main__":
    django.setup()
    jobs = (people, sessions, long_session, copies, usage, long_turn, leases)
    job = {job.__name__: job for job in jobs}[sys.argv[1]]
    print(json.dumps(job(*json.loads(sys.argv[2]))))
