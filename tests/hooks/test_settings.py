"""The section, its page and its routes."""

import pytest

from approvals.webhooks.models import Webhook

HOOK = {"url": "https://hooks.example/check", "moments": ["before_call"]}


@pytest.fixture
def put(cast, api):
    def put(member=cast.admin, section="hooks", **fields):
        fields = HOOK | fields if section == "hooks" else {"url": HOOK["url"]}
        return api(member).put(f"/api/v1/settings/{section}/guard", fields)

    return put


def test_bad_entries_are_refused_with_the_field(cast, put, install):
    for field, value in [
        ("url", "http://127.0.0.1:9/check"),
        ("include_content", True),
        ("secret_env", "HOOK_SECRET"),
        ("moments", []),
        ("moments", ["before_tool"]),
        ("timeout", "31s"),
    ]:
        refusal = put(**{field: value})
        assert (refusal.status_code, refusal.json()["field"].split("[")[0]) == (400, field)
    assert put(cast.owner).status_code == 403
    install(before_call={"guard": lambda call: None})
    assert put().json()["field"] == "name"


def test_a_hook_and_a_webhook_of_one_name_are_apart(cast, api, put, client):
    made = put(tools=["refnd"]).json()
    assert "matches no tool" in str(made["warnings"])
    assert put(section="webhooks").status_code == 201
    admin = api(cast.admin)

    rotated = admin.post("/api/v1/hooks/guard/rotate").json()["secret"]
    assert Webhook.objects.get(secret__isnull=False, kind="hook").secret == rotated
    assert rotated != made["generated"]["secret"]
    sent = admin.post("/api/v1/hooks/guard/test").json()
    listed = [
        admin.get(f"/api/v1/webhook-deliveries?{k}=guard").json() for k in ("hook", "webhook")
    ]
    assert [each["results"] for each in listed] == [[sent], []]
    assert api(cast.owner).post("/api/v1/hooks/guard/test").status_code == 403

    client.force_login(cast.admin.user)
    for page in ("edit", "deliveries", "rotate"):
        text = client.get(f"/settings/hooks/{page}?name=guard").text
        assert "/settings/hooks/edit?name=guard" in text
        assert "/settings/webhooks/" not in text
