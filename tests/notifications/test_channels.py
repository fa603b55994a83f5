import json
import re
import sys
from subprocess import check_output

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.kernel.change import Change
from agents.sql import lock_session
from approvals.inbox.lifecycle import report
from approvals.models import Request
from approvals.notifications import courier
from approvals.notifications.actions import send_channel_test
from approvals.notifications.chat import _environment, inert, job_for
from approvals.notifications.doctor import check_channels
from approvals.notifications.listener import notify_of_requests
from approvals.notifications.models import Channel, Delivery
from approvals.notifications.services import open_service
from approvals.notifications.wording import Notice
from signoff.teamfile.applying import apply_file
from signoff.teamfile.exporting import export_team
from signoff.teamfile.faults import Refused
from tests.notifications.conftest import SITE, add_channel, drain, log, make_due, running
from tests.notifications.receivers import Receiver
from tests.notifications.test_mail import TWO_FROM_FINANCE, ask_for_refund
from tests.rig.waiting import wait_for
from tests.scripted import call

MARKUP = "<!channel> @everyone <at>ada</at> *a* _b_ ~c~ `d` [e](https://eve.test) :tada: &lt;"


def sent_text(world, monkeypatch):
    """What each channel would be sent, by its name."""
    jobs = {}

    async def keep(job):
        jobs.setdefault(job["url"].rpartition("/")[2], []).append(f"{job['title']}\n{job['text']}")

    monkeypatch.setattr("approvals.notifications.chat.run_courier", keep)
    drain(world.kernel)
    return jobs


def test_filters_choose_the_channels_and_only_one_that_asks_gets_arguments(
    world, receiver, monkeypatch
):
    world.configure(rules=[TWO_FROM_FINANCE])
    for name, fields in {
        "all": {},
        "open": {"include_arguments": True},
        "finance": {"groups": "finance"},
        "questions": {"events": ["question.asked"]},
        "removed": {"groups": "finance"},
    }.items():
        add_channel(world.cast, name, f"json://{receiver.host}/{name}", **fields)
    _, approval = ask_for_refund(world, note=MARKUP + "\u200b", **dict.fromkeys("abcde", "<" * 999))
    world.server.script(call("ask_user", {"title": "Teal", "question": "Teal?"}))
    (asking := world.chat()).send()
    asking.pending("questions")
    Channel.objects.get(name="removed").delete()

    sent = sent_text(world, monkeypatch)

    assert {name: len(texts) for name, texts in sent.items()} == {
        "all": 2,
        "open": 2,
        "finance": 1,
        "questions": 1,
    }
    assert ("removed", "approval.requested", "dropped") in log()
    assert f"\n{SITE}/inbox/{approval['id']}" in sent["finance"][0]
    assert "amount" not in sent["all"][0]
    assert f"• amount: 250\n• note: {inert(MARKUP)}⟨U+200B⟩" in sent["open"][0]
    assert sent["open"][0].endswith("• and 1 more")
    assert len(sent["open"][0]) < 2000
    assert "Teal" not in str(sent)


def test_the_listener_makes_no_query_while_nobody_can_be_told(world):
    ask_for_refund(world)
    request = Request.objects.get()
    change = Change(lock_session(request.session_id, None, skip_locked=False))
    report(change, "approval.requested", request)
    with CaptureQueriesContext(connection) as queries:
        notify_of_requests(change)
    assert (len(queries), log()) == (0, [])


def test_no_service_is_sent_markup_or_a_mention(certificate, monkeypatch):
    assert not re.search(r"[<>@*_~`\[\]&.]|:\S", inert(MARKUP))
    ordinary = 'Agent: read_file, 12.50 at 14:30 {"to":"a-b"}.'
    assert inert(ordinary) == ordinary
    link = f"{SITE}/inbox/01-ab"
    notice = Notice(f"Title {MARKUP}", [f"Line {MARKUP}"], link, [f"• a: {MARKUP}"])
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    monkeypatch.setenv("NO_PROXY", "*")
    with Receiver(certificate) as receiver:
        # Where a service's address is fixed, the attribute that holds it.
        for url, attribute in [
            ("slack://T1/B1/secret", "webhook_url"),
            (f"discord://{'1' * 24}/{'s' * 64}", "notify_url"),
            ("gchat://space/key/token", "notify_url"),
            (f"workflows://{receiver.host}/flow/secret", None),
            (f"mmosts://{receiver.host}/secret", None),
        ]:
            service = open_service(url, trusted=True)
            assert service.redirects is False
            if attribute:
                assert getattr(service, attribute).startswith("https://")
                setattr(service, attribute, f"https://{receiver.host}")
            job = job_for(Channel(url=url, trusted=True), notice)
            assert courier.notify(service, job), url
            body = json.dumps(receiver.bodies.pop(), ensure_ascii=False)
            assert (body.count(inert(MARKUP)), body.count(link)) == (3, 1), body


def test_a_channel_that_is_down_is_tried_again(cast, kernel, receiver, monkeypatch, caplog):
    monkeypatch.setenv("OPS_URL", f"json://{receiver.host}/s3cret")
    add_channel(cast, "ops", None, url_env="OPS_URL")
    receiver.statuses = [503, 404]
    with running(kernel):
        send_channel_test(cast.admin, "ops")
        delivery = wait_for(lambda: Delivery.objects.exclude(reason="").first())
        assert (delivery.status, delivery.reason) == (
            "pending",
            "The service answered with HTTP 503.",
        )
        make_due()
        wait_for(lambda: log() == [("ops", "test", "failed")])
    assert [body["title"] for body in receiver.bodies] == ["A test from Signoff"] * 2
    assert "s3cret" not in caplog.text


def test_an_admins_url_is_judged_by_the_address_that_is_dialled(certificate, monkeypatch):
    def start(receiver, *deceived):
        """As if a name led to the receiver. The modules in ``deceived`` take it for public."""
        code = "from approvals.notifications import courier, services;"
        code += "".join(f"{module}.is_private = lambda host: False;" for module in deceived)
        channel = Channel(url=f"jsons://{receiver.host}/s3cret")
        job = json.dumps(job_for(channel, Notice("Hello", ["Text"], "", [])))
        command = [sys.executable, "-c", f"{code}courier.main()"]
        return json.loads(check_output(command, input=job.encode(), env=_environment(False)))

    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    with Receiver(certificate) as private, Receiver(certificate) as public:
        refused = start(private, "services")
        assert start(public, "services", "courier")["reason"] == ""
    assert (private.connections, len(public.bodies), refused["final"]) == (0, 1, True)
    assert refused["reason"].startswith("The URL leads to a private")


def test_an_admin_may_save_only_vetted_services_and_options(cast, receiver, tmp_path):
    """Nothing here is sent."""
    teams = "https://a.logic.azure.com:443/workflows/f00/triggers/manual/paths/invoke"
    for url in [
        " https://hooks.slack.com/services/T1/B1/s3cret\n",
        "slack://xoxb-1-s3cret/#ops?footer=no",
        f"{teams}?api-version=2016-06-01&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig=s3cret",
        f"https://discord.com/api/webhooks/{'1' * 24}/{'s3cret' * 10}",
        "https://chat.googleapis.com/v1/spaces/A/messages?key=k&token=s3cret",
        "tgram://123456789:s3cret_abcdefg/100",
        "mmosts://chat.acme.test/s3cret",
    ]:
        add_channel(cast, "ops", url, as_operator=False)
        assert (Channel.objects.get().url, Channel.objects.get().trusted) == (url.strip(), False)
    for fields, cause in [
        ({"url": "syslog://s3cret"}, "may use this service"),
        ({"url": f"json://{receiver.host}/s3cret"}, "may use this service"),
        ({"url": f"jsons://{receiver.host}/s3cret"}, "private or local"),
        ({"url": f"slack://T1/B1/s3cret?template={tmp_path}/t.json"}, "an option"),
        ({"url": f"slack://T1/B1/s3cret?image=no;%54emplate={tmp_path}/t.json"}, "an option"),
        ({"url": "slack://T1/B1/s3cret?verify=no"}, "an option"),
        ({"url": "slack://T1/B1/s3cret syslog://"}, "not a URL"),
        ({"url": "tgram://1:"}, "not a URL"),
        ({"url": "slack://s3cret"}, "token may be missing"),
        ({"url": None, "url_env": "OPS_URL"}, "Only the operator"),
        ({"url": None, "groups": ["nobody"]}, "no group"),
        ({"url": None, "events": ["approval.requsted"]}, "approval.requested"),
    ]:
        with pytest.raises(Refused) as refusal:
            add_channel(cast, "ops", as_operator=False, **fields)
        (message,) = (fault.message for fault in refusal.value.faults)
        assert cause in message
        assert "s3cret" not in message


def test_a_url_is_never_exported_and_trust_stays_with_the_url_that_it_was_given_to(cast, receiver):
    def apply(text):
        return apply_file(text.encode(), "team.yaml", dry_run=False, prune=True)

    def trust():
        return dict(Channel.objects.values_list("name", "trusted"))

    apply("team: acme\ngroups: [finance]\nchannels: [{name: env, url_env: NO_SUCH_URL}]")
    add_channel(cast, "bare", "mmosts://chat.acme.test/s3cret", as_operator=False)
    add_channel(cast, "ops", f"json://{receiver.host}/s3cret")
    add_channel(cast, "ops", None, as_operator=False, groups=["finance"], events="warning")
    exported = export_team(cast.team)

    assert apply(exported).changes == []
    assert trust() == {"env": True, "bare": False, "ops": True}
    with connection.cursor() as cursor:
        cursor.execute("SELECT url FROM notifications_channel")
        assert "s3cret" not in f"{exported}{cursor.fetchall()}"
        cursor.execute("SELECT content FROM audit_entry WHERE content LIKE '%ops%'")
        assert "s3cret" not in f"{cursor.fetchone()[0]}{cursor.fetchall()}"
    assert [finding.level for finding in check_channels()] == ["ok", "BROKEN", "ok"]
    add_channel(cast, "ops", "mmosts://chat.acme.test/other", as_operator=False)
    add_channel(cast, "env", "mmosts://chat.acme.test/other", as_operator=False)
    assert not any(trust().values())

    elsewhere = apply(exported.replace("team: acme", "team: globex"))
    assert ["until it is given a url" in w.message for w in elsewhere.warnings] == [True, True]
    assert export_team(cast.outsider.team) == exported.replace("acme", "globex")
