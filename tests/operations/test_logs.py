import asyncio
import gc
import json
import logging
from urllib.parse import urlsplit

import pytest

from signoff.monitoring.logs import JsonFormatter, RedactingFormatter, bind
from tests.rig.remote import RemoteWorld
from tests.scripted import call, fail, raw, say


def test_no_log_holds_a_secret_or_a_word_of_a_conversation(new_site, server):
    keys = {"MODEL_KEY": "MARK-key", "TOOL_TOKEN": "MARK-token"}
    site = new_site("cluster", environment={"SIGNOFF_LOG_LEVEL": "DEBUG", **keys})
    for name in ("DATABASE_URL", "REDIS_URL"):
        url = urlsplit(site.environment[name])
        user, _, address = url.netloc.rpartition("@")
        netloc = f"{user or 'default'}:MARK-password@{address}"
        site.environment[name] = url._replace(netloc=netloc).geturl()
    remote, [worker] = RemoteWorld(site, server), site.workers
    site.web.start()
    site.environment["SIGNOFF_LOG_FORMAT"] = "json"
    site.start()
    remote.configure(
        model={"api_key_env": "MODEL_KEY"},
        agent={"instructions": "MARK instructions"},
        tools={"lookup": {"bearer_token_env": "TOOL_TOKEN"}},
    )
    # PostgreSQL quotes the whole row that fails a check.
    for table, column in [("message", "text"), ("call", "result")]:
        check = f"ALTER TABLE agents_{table} ADD CONSTRAINT picky CHECK ({column} !~ 'refused')"
        site.postgres.execute(check, site.database_name)
    server.tool("lookup", "MARK result")
    server.tool("notify", "MARK failure", status=500)
    server.tool("refund", "MARK refused")
    server.script(
        call("lookup", {"order": "MARK argument"}),
        call("notify", {"order": "MARK argument"}),
        call("MARK_tool", "{MARK"),
        raw(b"data: {MARK\n\n"),
        say("MARK answer", reasoning="MARK reasoning"),
        fail(400, "MARK-key may not say MARK message"),
        call("refund", {"amount": 1}),
    )

    chat = remote.chat(title="MARK title")
    with remote.socket(f"{chat.path}?after=0&key=MARK", max_queue=None):
        turns = [chat.ask("MARK message"), chat.ask("MARK message")]
    chat.send("MARK message")
    remote.decide(chat.pending()[0], note="MARK note")
    turns.append(chat.ended())
    remote.post(f"{chat.path}/messages?key=MARK", {"text": "MARK message"}, status=400)
    assert remote.all("sessions?q=MARK")
    remote.post(f"{chat.path}/messages", {"text": "MARK refused"}, status=500)
    assert (
        site.api().get("/api/v1/agents", headers={"Authorization": "Bearer MARK"}).status_code
        == 401
    )
    site.redis.stop()
    worker.wait_for_line("Cannot connect")
    assert site.stop() == [0, 0]

    for log in site.logs.values():
        assert "CheckViolation: 23514 picky" in log
        assert "MARK" not in log
        assert remote.accounts["owner"].token not in log
    for status in (202, 400, 500):
        assert f"POST /api/v1/{chat.path}/messages {status}" in site.web.log
    assert "GET /api/v1/sessions 200" in site.web.log
    lines = [json.loads(line) for line in worker.log.splitlines() if "is ready" not in line]
    [crash] = [line for line in lines if "picky" in line.get("error", "")]
    assert (crash["session"], crash["turn"]) == (chat.id, turns[2]["id"])
    ended = [line for line in lines if line["logger"] == "agents.turns"]
    assert [(line["session"], line["turn"], line["outcome"], line["code"]) for line in ended] == [
        (chat.id, turns[0]["id"], "completed", None),
        (chat.id, turns[1]["id"], "failed", "model_bad_request"),
        (chat.id, turns[2]["id"], "failed", "internal_error"),
    ]


@pytest.mark.parametrize("formatter", [RedactingFormatter(), JsonFormatter()], ids=["text", "json"])
def test_an_error_is_logged_with_its_place_and_ids_but_without_its_text(formatter, caplog):
    caplog.handler.setFormatter(formatter)
    logger, secret = logging.getLogger("agents"), "mark".upper()

    async def fail_unheard():
        raise ValueError(secret)

    async def work():
        bind(session="s-1", turn="t-1")
        try:
            try:
                int(secret)
            except ValueError as error:
                raise KeyError(secret) from error
        except KeyError as error:
            logger.exception("It failed\nERROR forged: %s", error)
        await asyncio.wait([asyncio.create_task(fail_unheard())])
        gc.collect()

    asyncio.run(work())
    assert secret not in caplog.text
    assert "\nERROR forged" not in caplog.text
    for expected in ("KeyError", "Caused by ValueError", "int(secret)", "never retrieved", "t-1"):
        assert expected in caplog.text
