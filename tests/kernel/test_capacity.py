"""Past capacity, work queues. What a turn costs does not depend on how much came before."""

from collections import defaultdict
from statistics import median_low

import pytest
from django.db import connections

from agents.actions import post_message, start_session
from agents.models import Turn
from signoff.db import threads
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, say

pytestmark = pytest.mark.both_databases


def test_one_users_flood_queues_and_leaves_room_for_another(world, settings):
    settings.WORKER_CAPACITY = 10
    hold = Hold()
    world.server.respond_with(
        lambda r: say("Done.", hold=hold if r.last_user_text != "Me." else None)
    )
    for _ in range(15):
        world.chat().send("Flood.")
    wait_for(lambda: len(world.server.requests) == 8)

    teammate = world.cast.teammate
    other = post_message(teammate, start_session(teammate, "support"), "Me.")

    wait_for(lambda: Turn.objects.get(id=other.turn_id).outcome == "completed")
    assert len(world.server.requests) == 9
    hold.release()
    assert {chat.ended()["outcome"] for chat in world.chats} == {"completed"}


def test_a_round_is_two_transactions_of_a_lock_and_a_write(world, database, monkeypatch):
    statements = defaultdict(list)  # By the transaction's name, a count for each.
    run_job = threads._run_job

    def counted(function, *arguments, **options):
        if getattr(function, "__name__", "") != "_transact":
            return run_job(function, *arguments, **options)
        sent = []

        def count(execute, sql, *rest):
            sent.append(sql)
            return execute(sql, *rest)

        with connections["default"].execute_wrapper(count):
            result = run_job(function, *arguments, **options)
        statements[arguments[0]].append(len(sent))
        return result

    monkeypatch.setattr(threads, "_run_job", counted)
    world.server.script(*(call("lookup", {"order": str(n)}) for n in range(10)), say("Ok"))

    world.chat().ask()

    # The first and the last also start and end the turn. SQLite takes one statement at a time.
    each_round = [counts for counts in statements.values() if len(counts) >= 10]
    per_round = sum(map(median_low, each_round))
    assert (len(each_round), per_round) == (2, {"postgresql": 4, "sqlite": 21}[database])
