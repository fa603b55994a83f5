"""Metrics and spans, as Prometheus and a collector get them."""

import subprocess
import sys
from uuid import UUID

import pytest
from django.utils import timezone

from agents.telemetry.endings import EndedCall, EndedTurn, Endings
from agents.telemetry.spans import SpanSink
from signoff.ids import new_id
from tests.operations.monitors import TOKEN, collector, metrics_become, scrape
from tests.rig.processes import free_port
from tests.rig.scripts import by_prompt, delegate, with_subagents
from tests.rig.site import Api
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, fail, say


def test_metrics_count_each_process_s_work_and_read_the_site_s_state(new_remote):
    port = free_port()
    environment = {"SIGNOFF_METRICS_TOKEN": TOKEN, "SIGNOFF_WORKER_ADDRESS": f"127.0.0.1:{port}"}
    remote = new_remote("cluster", environment=environment)
    web, worker, hold = remote.site.url, f"http://127.0.0.1:{port}", Hold()
    remote.configure()
    for url in (web, worker):
        for token in (None, TOKEN[:-1], TOKEN + "é", remote.accounts["admin"].token):
            assert Api(url, token).get("/metrics").status_code == 401
    assert scrape(worker)["signoff_turns_total:completed"] == 0

    remote.server.script(
        call("made_up_by_the_model"),
        call("refund", {"amount": 1}),
        say("Done.", usage=(300, 7, 200), hold=hold),
        fail(400),
    )
    chat = remote.chat()
    chat.send()
    [approval] = chat.pending()
    with remote.socket(chat.path, max_queue=None):
        waiting = {"signoff_pending_requests:approval": 1, "signoff_held_leases": 0}
        metrics_become(web, waiting | {"signoff_open_sockets": 1})
    remote.decide(approval)
    running = {"signoff_pending_requests:approval": 0, "signoff_held_leases": 1}
    metrics_become(web, running | {"signoff_open_sockets": 0})
    hold.release()
    chat.ended()
    chat.ask()

    expected = {
        "signoff_turns_total:completed": 1,
        "signoff_turns_total:failed": 1,
        "signoff_turn_seconds_count": 2,
        "signoff_calls_total:succeeded": 1,
        "signoff_calls_total:failed": 1,
        "signoff_call_seconds_count": 1,
        "signoff_model_calls_total:ok": 3,
        "signoff_model_calls_total:model_bad_request": 1,
        "signoff_model_call_seconds_count": 4,
        "signoff_first_token_seconds_count": 3,
        "signoff_tokens_total:input": 500,
        "signoff_tokens_total:output": 47,
        "signoff_tokens_total:cached": 200,
    }
    metrics_become(worker, expected)
    assert not any("made_up" in name for name in scrape(worker))

    remote.site.workers[0].kill()
    chat.send()
    metrics_become(web, {"signoff_due_runners": 1})
    assert scrape(web)["signoff_oldest_due_seconds"] > 0
    chat.cancel()
    metrics_become(web, {"signoff_turns_total:cancelled": 1, "signoff_turns_total:completed": 0})


def test_a_turn_is_one_trace_across_a_restart_and_holds_none_of_its_text(new_remote):
    with collector() as received:
        environment = {"OTEL_EXPORTER_OTLP_ENDPOINT": received.url}
        remote = new_remote("embedded", environment=environment)
        with_subagents(remote)
        remote.server.tool("refund", "MARK result")
        scripts = {
            "MARK message": [call("MARK_tool"), delegate("MARK prompt"), fail(400, "MARK error")],
            "MARK prompt": [call("refund", {"amount": 1, "why": "MARK"}), say("MARK answer")],
        }
        by_prompt(remote, **scripts)
        chat = remote.chat()
        chat.send("MARK message")
        [approval] = chat.pending()
        assert remote.site.stop() == [0]
        assert [span.name for span in received.spans] == ["chat scripted"] * 3

        remote.site.environment |= {"OTEL_BSP_SCHEDULE_DELAY": "10", "OTEL_SERVICE_NAME": "second"}
        remote.site.start()
        remote.decide(approval)
        wait_for(lambda: "invoke_agent support" in [span.name for span in received.spans])

    def tree(parent):
        children = sorted((s for s in received.spans if s.parent == parent), key=lambda s: s.end)
        return [(span.name, *tree(span.id)) for span in children]

    asked = ("chat scripted",)
    helper = ("invoke_agent helper", asked, ("execute_tool refund",), asked)
    delegation = ("execute_tool delegate", helper)
    assert tree(b"") == [("invoke_agent support", asked, asked, delegation, asked)]
    assert (len(received.spans), len({span.trace for span in received.spans})) == (9, 1)
    assert b"MARK" not in received.raw

    first, turn = received.spans[0], received.spans[-1]
    assert turn.start < first.start < first.end < turn.end
    assert (first.is_client, first.failed, turn.is_client, turn.failed) == (
        True,
        False,
        False,
        True,
    )
    assert first.attributes.items() >= {
        ("service.name", "signoff"),
        ("gen_ai.operation.name", "chat"),
        ("gen_ai.provider.name", "openai"),
        ("gen_ai.request.model", "scripted"),
        ("gen_ai.conversation.id", chat.id),
        ("gen_ai.usage.input_tokens", 100),
        ("gen_ai.usage.output_tokens", 20),
    }
    assert turn.attributes.items() >= {
        ("service.name", "second"),
        ("gen_ai.operation.name", "invoke_agent"),
        ("gen_ai.agent.name", "support"),
        ("signoff.turn.id", chat.last_turn),
        ("error.type", "model_bad_request"),
    }


def test_sampling_keeps_or_drops_a_turn_whole(monkeypatch):
    now, session = timezone.now(), UUID(int=1)
    turns = [EndedTurn(new_id(), session, "a", "completed", now, now, "") for _ in range(400)]
    calls = [EndedCall(new_id(), session, t.id, session, "t", "succeeded", now, now) for t in turns]
    with collector() as received:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", received.url)
        monkeypatch.setenv("OTEL_TRACES_SAMPLER", "parentbased_traceidratio")
        monkeypatch.setenv("OTEL_TRACES_SAMPLER_ARG", "0.25")
        sink = SpanSink()
        sink.record(Endings(turns, [], calls, [], {}))
        sink.close()
    roots = {span.id for span in received.spans if not span.parent}
    assert 40 < len(roots) < 180
    assert {span.parent for span in received.spans if span.parent} == roots


@pytest.mark.thorough
def test_nothing_listens_or_is_imported_until_it_is_configured(new_site):
    script = """
import sys, django
django.setup()
import signoff.server, signoff.urls
from django.conf import settings
print(*settings.EVENT_LISTENERS, *sys.modules)
"""
    environment = new_site().environment | {"DJANGO_SETTINGS_MODULE": "signoff.settings"}
    loaded = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert "signoff.monitoring.metrics" in loaded
    assert "opentelemetry" not in loaded
    assert "agents.telemetry.recorder" not in loaded
