"""Making a webhook, its secret, and who may do what."""

import re
from dataclasses import replace

import pytest
import standardwebhooks
from django.urls import resolve
from django.utils import timezone

from approvals.webhooks import api as api_routes
from approvals.webhooks import pages
from approvals.webhooks.doctor import check_webhooks
from approvals.webhooks.models import Webhook, WebhookDelivery
from signoff.audit.models import Entry
from signoff.network.signatures import new_secret
from tests.settings_area.forms import Form
from tests.settings_area.test_access import statuses
from tests.teamfile.files import exported, printed
from tests.web.reading import read
from tests.webhooks.conftest import SECRET, add_webhook, delivery, ping

OPS = "/api/v1/settings/webhooks/ops"
PUBLIC = {"url": "https://ops.example/hook"}
REPLACE = {"headers": {"If-Match": "*"}}


def secrets_in(text):
    return re.findall(r"whsec_[\w+/=]+", str(text))


def accepts(receiver, secret):
    try:
        return bool(standardwebhooks.Webhook(secret).verify(*receiver.posts[-1]))
    except standardwebhooks.WebhookVerificationError:
        return False


def test_a_secret_that_signoff_makes_is_shown_once_on_every_path(cast, api, signed_in):
    admin, browser = api(cast.admin), signed_in(cast.admin)
    file = "{team: acme, webhooks: [{name: filed, url: 'https://ops.example'}]}"
    assert not secrets_in([printed(file, dry_run=True), admin.put(f"{OPS}?dry_run=1", PUBLIC).text])

    form = Form(browser, "/settings/webhooks/new")
    shown = [
        *secrets_in(printed(file)),
        admin.put(OPS, PUBLIC).json()["generated"]["secret"],
        *secrets_in(form.post(PUBLIC | {"name": "typed"}).text),
    ]

    later = [
        printed(file),
        admin.put(OPS, {"url": "https://moved.example"}, **REPLACE).text,
        Form(browser, "/settings/webhooks/edit?name=typed").post(follow=True).text,
        admin.get("/api/v1/settings/webhooks").text,
        exported(),
        list(Entry.objects.values()),
    ]
    assert not secrets_in(later)
    assert shown == [webhook.secret for webhook in Webhook.objects.order_by("id")]
    assert len(set(shown)) == 3


def test_an_old_secret_signs_for_a_day_beside_the_new(world, cast, receiver, sender, signed_in):
    add_webhook(cast, receiver)
    second = world.post("webhooks/ops/rotate", member=cast.admin)["secret"]
    ping(world)
    assert [accepts(receiver, each) for each in (SECRET, second, new_secret())] == [1, 1, 0]

    [third] = secrets_in(signed_in(cast.admin).post("/settings/webhooks/rotate?name=ops").text)
    ping(world)
    assert [accepts(receiver, each) for each in (SECRET, second, third)] == [0, 1, 1]

    Webhook.objects.update(old_secret_until=timezone.now())
    ping(world)
    assert [accepts(receiver, each) for each in (second, third)] == [0, 1]


def test_a_variable_may_hold_any_text_or_several_secrets(
    world, cast, receiver, sender, monkeypatch
):
    add_webhook(cast, receiver, secret_env="OPS_SECRET")
    assert ping(world).reason == "Nothing was sent: OPS_SECRET is not set."
    assert "OPS_SECRET is not set" in str(list(check_webhooks()))
    world.post("webhooks/ops/rotate", member=cast.admin, status=409)
    monkeypatch.setenv("OPS_SECRET", "whsec_not base64!")
    assert "must be base64" in ping(world).reason
    assert not receiver.posts

    other, bare = new_secret(), SECRET.removeprefix("whsec_")
    for held, accepted in [
        ("correct horse, bätterie", ["correct horse, bätterie".encode()]),
        (bare, [bare, bare.encode()]),
        (f"{SECRET} {other}\n", [SECRET, other]),
    ]:
        monkeypatch.setenv("OPS_SECRET", held)
        ping(world)
        assert all(accepts(receiver, each) for each in accepted), held


def test_what_is_refused_and_why(cast, api, receiver, settings):
    admin = api(cast.admin)

    def fault(fields, path=OPS):
        [found] = admin.put(path, PUBLIC | fields, **REPLACE).json()["faults"]
        return f"{found['field']}: {found['message']}"

    assert re.match(r"events.*no event.*turn\.ended", fault({"events": ["turn.endd"]}))
    assert 'Did you mean "approval.*"?' in fault({"events": "aproval.*"})
    assert "only sockets" in fault({"events": "text.delta"})
    assert "secret: This could be guessed" in fault({"secret": "short"})
    assert "secret: What follows whsec_ must be base64" in fault({"secret": "whsec_" + "!" * 40})
    assert "url: This is a private" in fault({"url": f"http://{receiver.host}"})
    for field, value in {"allow_private": True, "secret_env": "X", "include_content": True}.items():
        assert f"{field}: Only the operator" in fault({field: value})

    add_webhook(cast, receiver, include_content=True)
    kept = admin.get(OPS).json()["entry"]
    assert admin.put(OPS, kept | {"events": ["turn.*"]}, **REPLACE).status_code == 200
    assert "include_content: Only the operator" in fault(kept | PUBLIC)
    settings.LIMITS = replace(settings.LIMITS, webhooks=1)
    assert "can have 1 webhooks" in fault({}, f"{OPS}-2")


def test_the_log_shows_each_attempt_and_sends_again(world, cast, receiver, sender, signed_in):
    add_webhook(cast, receiver, "a/b & <c>")
    admin, log = signed_in(cast.admin), Webhook.objects.get().log_path
    assert "Nothing sent yet" in read(admin, log).text
    receiver.statuses = [503]
    admin.post(log.replace("deliveries", "test"))
    failed = delivery(status="failed")
    assert "Failing" in read(admin, "/settings/webhooks").text
    assert "<button" not in signed_in(cast.auditor).get(log).text.partition("<main")[2]

    assert admin.post(log.replace("deliveries", "resend"), {"delivery": failed.id}).url == log
    delivery(status="sent")

    text = read(admin, log).text
    assert re.search(f"{failed.id}.*Accepted with HTTP 200.*answered with HTTP 503", text)
    assert "None failed" in read(admin, f"{log}&status=failed").text


@pytest.mark.parametrize("through", ["api", "signed_in"])
def test_admins_act_auditors_read_and_others_do_neither(cast, receiver, through, request):
    add_webhook(cast, receiver)
    event = {"type": "turn.ended", "seq": 1}
    id = WebhookDelivery.objects.create(webhook_id=Webhook.objects.get().id, event=event).id
    # With what each answers to an admin.
    root, declared, routes = {
        "api": (
            "/api/v1/",
            api_routes,
            [
                ("get", "webhook-deliveries?webhook=ops", None, 200),
                ("get", f"webhook-deliveries/{id}", None, 200),
                ("post", f"webhook-deliveries/{id}/resend", {}, 202),
                ("post", "webhooks/ops/resend", {}, 202),
                ("post", "webhooks/ops/test", {}, 202),
                ("post", "webhooks/ops/rotate", {}, 200),
            ],
        ),
        "signed_in": (
            "/settings/webhooks/",
            pages,
            [
                ("get", "deliveries?name=ops", None, 200),
                ("post", "resend?name=ops", {"delivery": id}, 302),
                ("post", "test?name=ops", {}, 302),
                ("post", "rotate?name=ops", {}, 200),
            ],
        ),
    }[through]
    reached = {resolve(root + path.partition("?")[0]).func for _, path, _, _ in routes}
    assert reached == {url.callback for url in declared.urlpatterns}

    def seen_by(member):
        return statuses(request.getfixturevalue(through)(member), root, routes)

    assert set(seen_by(None)) == {401 if through == "api" else "sign in"}
    assert (set(seen_by(cast.owner)), set(seen_by(cast.outsider))) == ({403}, {404})
    assert seen_by(cast.auditor) == [200 if method == "get" else 403 for method, *_ in routes]
    assert seen_by(cast.admin) == [status for *_, status in routes]
    others = request.getfixturevalue("api")(cast.outsider).get("/api/v1/webhook-deliveries")
    assert others.json()["results"] == []
