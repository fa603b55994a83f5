"""Past capacity, work queues. What a turn costs does not depend on how much came before."""

import pytest
from django.db import connections

from agents.actions import post_message, start_session
from agents.models import Runner, Turn
from signoff import threads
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
    statements = []
    run_job = threads._run_job

    def count(execute, sql, *arguments):
        statements.append(sql)
        return execute(sql, *arguments)

    def counted(function, *arguments, **options):
        if getattr(function, "__name__", "") != "_transact" or arguments[0] == "survey":
            return run_job(function, *arguments, **options)
        with connections["default"].execute_wrapper(count):
            return run_job(function, *arguments, **options)

    def statements_for(rounds):
        statements.clear()
        world.server.script(*(call("lookup", {"order": str(n)}) for n in range(rounds)), say("Ok"))
        world.chat().ask()
        wait_for(lambda: not Runner.objects.exclude(holder="").exists())
        return len(statements)

    monkeypatch.setattr(threads, "_run_job", counted)
    statements_for(1)  # Reads the team's configuration.

    per_round = round((statements_for(11) - statements_for(1)) / 10)

    # SQLite takes one statement at a time.
    assert per_round == {"postgresql": 4, "sqlite": 23}[database]
