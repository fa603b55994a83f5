"""Signoff behind the same interface as the peers, on its real path.

A turn is posted through the action that the API calls. Two budgets are checked before each model
call. The tool passes a rule at the gate and gets a receipt, usage and events are stored, and the
text is read by following the session as a socket does.
"""

import asyncio
import os
import tempfile
from contextlib import aclosing, asynccontextmanager


@asynccontextmanager
async def signoff(dsn, url, tool):
    with tempfile.TemporaryDirectory() as data_dir:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="signoff.settings",
            DATABASE_URL=dsn,
            SIGNOFF_DATA_DIR=data_dir,
            SIGNOFF_LOG_LEVEL="WARNING",
        )
        os.environ.pop("REDIS_URL", None)
        import django

        django.setup()
        from signoff.process.services import start_services, stop_services

        member = await asyncio.to_thread(_set_up, url, tool)
        await start_services(run_turns=True)
        try:
            yield _Client(member).turn
        finally:
            await stop_services()


def _set_up(url, run_tool):
    from django.db import connection

    from agents import toolbox
    from agents.models import Agent, LanguageModel
    from agents.tools.base import Arguments, tool
    from approvals.models import Budget, Rule
    from signoff.accounts.members import add_member
    from signoff.db.migrating import prepare_database

    @tool(repeatable=False, parallel=False)
    async def noop(context, arguments: Arguments):
        """Do nothing."""
        return await run_tool()

    # In the process, as the peers' tools are.
    toolbox.PACKAGES.tools["noop"] = noop
    prepare_database()
    member = add_member("bench", "bench")
    model = LanguageModel.objects.create(
        team=member.team,
        name="m",
        api="openai-chat",
        base_url=url,
        model="m",
        allow_private=True,
        context_window=1_000_000,  # So that the whole history is sent, as the peers send it.
        input_price=1,
        output_price=1,
    )
    Agent.objects.create(team=member.team, name="bench", model=model, tools=["noop"])
    Rule.objects.create(team=member.team, name="noop", tool="noop", effect="allow")
    Rule.objects.create(team=member.team, name="refunds", tool="refund*", effect="ask")
    Budget.objects.create(team=member.team, name="team", per="month", cost=10**6)
    Budget.objects.create(team=member.team, name="each", per="day", user="*", tokens=10**12)
    connection.close()
    return member


class _Client:
    def __init__(self, member):
        self._member = member
        self._sessions = {}
        self._seen = {}

    async def turn(self, name, prompt, seed=()):
        from agents.events.following import follow_session
        from signoff.db import threads

        session = await threads.READERS.run(self._post, name, prompt, seed)
        text = ""
        async with aclosing(follow_session(session.id, self._seen[name])) as events:
            async for event in events:
                if event["type"] == "message.added":
                    text = event["data"]["text"]
                elif event["type"] == "turn.ended":
                    self._seen[name] = event["seq"]
                    return event["data"]["error"] or text
        raise AssertionError("The events ended before the turn did.")

    def _post(self, name, prompt, seed):
        from agents import actions

        if name not in self._sessions:
            self._sessions[name] = actions.start_session(self._member, "bench")
            self._seen[name] = self._seed(self._sessions[name], seed) if seed else 0
        actions.post_message(self._member, self._sessions[name], prompt)
        return self._sessions[name]

    def _seed(self, session, seed):
        from benchmarks.histories import add_history

        return add_history(session, seed)
