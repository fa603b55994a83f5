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
    from signoff.ids import new_id
    from signoff.rows import Writes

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


def leases():
    from agents.models import Runner

    return Runner.objects.exclude(holder="").count()


if __name__ == "__main__":
    django.setup()
    job = {job.__name__: job for job in (people, sessions, long_session, copies, leases)}[
        sys.argv[1]
    ]
    print(json.dumps(job(*json.loads(sys.argv[2]))))
