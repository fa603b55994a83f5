from django.core.management import call_command
from django.urls import reverse

from approvals.notifications import actions
from approvals.notifications.models import Delivery
from tests.notifications.conftest import add_channel, log

EMAIL = "/api/v1/notifications/email"


def test_a_person_sets_their_own_address_as_they_copied_it(cast, api, signed_in, mailbox):
    client, browser = api(cast.owner), signed_in(cast.owner)
    assert client.post(f"{EMAIL}/test").json()["code"] == "email_off"
    call_command("user", "add", "owner", "--team=acme", "--email=first@acme.test")
    assert client.get(EMAIL).json()["email"] == "first@acme.test"
    for typed in ["ada@acme.test", " Ada L <ada@ACME.test>\n", "\u200bmailto:ada@acme.test\u00a0"]:
        assert client.patch(EMAIL, {"email": typed}).json()["email"] == "ada@acme.test"
    assert client.patch(EMAIL, {"email": "a@bü.test"}).json()["email"] == "a@xn--b-eha.test"
    for typed in [
        "ada",
        "a@acme.test, b@acme.test",
        "a@acme.test\r\nBcc: b",
        "=?a?q?b?=@acme.test",
    ]:
        assert client.patch(EMAIL, {"email": typed}).json()["code"] == "invalid_email"

    page = reverse("email_settings")
    assert page in browser.get(reverse("profile")).text
    refused = browser.post(page, {"email": "<b>ada"}).text
    assert "not one email address" in refused
    assert 'value="&lt;b&gt;ada"' in refused
    form = {"email": "ada@acme.test", "send_email": "on", "test": ""}
    assert "by email to owner" in browser.post(page, form, follow=True).text
    assert log() == [("owner", "test", "pending")]
    statuses = [client.post(f"{EMAIL}/test").status_code for _ in range(actions.TESTS_PER_HOUR)]
    assert statuses[-2:] == [202, 429]

    browser.post(page, {"email": "ada@acme.test"})
    assert client.get(EMAIL).json()["send_email"] is False
    assert api(cast.teammate).get(EMAIL).json() == {
        "email": "",
        "send_email": True,
        "include_arguments": False,
        "site_sends_email": True,
    }


def test_admins_and_auditors_read_the_log_and_only_admins_send(cast, api, signed_in, receiver):
    name = "<i>a/b"
    add_channel(cast, name, f"json://{receiver.host}/s3cret")
    failed = actions.send_channel_test(cast.admin, name)
    root = "/api/v1/notifications"
    for member, expected in [
        (None, [401, 401, 401, 401, 302, 302, 302]),
        (cast.owner, [403] * 7),
        (cast.auditor, [200, 200, 403, 403, 200, 403, 403]),
        (cast.outsider, [200, 404, 404, 404, 200, 404, 404]),
        (cast.admin, [200, 200, 202, 202, 200, 302, 302]),
    ]:
        Delivery.objects.update(status="failed", due_at=None)
        client, browser = api(member), signed_in(member)
        responses = [
            client.get(f"{root}/deliveries"),
            client.get(f"{root}/deliveries/{failed.id}"),
            client.post(f"{root}/deliveries/{failed.id}/resend"),
            client.post(f"{root}/channels/{name}/test"),
            page := browser.get(reverse("deliveries")),
            browser.post(reverse("send_again", args=[failed.id])),
            browser.post(reverse("test_channel"), {"name": name}),
        ]
        assert [response.status_code for response in responses] == expected
        assert not any("s3cret" in response.text for response in responses)
        assert ("&lt;i&gt;a/b" in page.text) == (member in (cast.admin, cast.auditor))
        assert ("Send again" in page.text) == (member == cast.admin)
        assert (str(failed.id) in responses[0].text) == (member in (cast.admin, cast.auditor))
    assert [status for *_, status in log()] == ["failed", "pending", "pending", "pending"]
