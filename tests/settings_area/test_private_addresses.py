"""Only the operator points Signoff at a private address or a variable. Nothing here is dialled."""

import pytest

from agents.models import HttpTool, LanguageModel
from approvals.notifications.models import Channel
from tests.settings_area.forms import Form
from tests.settings_area.test_api import ROOT, matching

LOCAL, PUBLIC = "http://127.0.0.1:1/v1", "https://service.example/v1"
MODEL = {"api": "openai-chat", "model": "m", "base_url": PUBLIC}
TOOL = {"description": "A tool.", "url": PUBLIC}
RESERVED = [
    ("models", MODEL, "base_url", LOCAL),
    ("models", MODEL, "base_url", "http://0x7f000001:1/"),
    ("models", MODEL, "allow_private", True),
    ("models", MODEL, "api_key_env", "SOME_KEY"),
    ("tools", TOOL, "url", "http://[::1]:1/"),
    ("tools", TOOL, "allow_private", True),
    ("tools", TOOL, "bearer_token_env", "SOME_KEY"),
    ("channels", {}, "url", "json://localhost:1/"),
    ("channels", {}, "url_env", "SOME_URL"),
]


def trusted():
    return [
        *LanguageModel.objects.filter(allow_private=True),
        *LanguageModel.objects.exclude(api_key_env=""),
        *HttpTool.objects.filter(allow_private=True),
        *HttpTool.objects.exclude(bearer_token_env=""),
        *Channel.objects.filter(trusted=True),
    ]


def as_operator(cast, is_one):
    cast.admin.user.is_superuser = is_one
    cast.admin.user.save()


def test_an_admin_is_refused_on_the_page_and_in_the_api_where_the_operator_is_not(
    cast, api, signed_in
):
    client, browser = api(cast.admin), signed_in(cast.admin)
    for number, (key, entry, field, value) in enumerate(RESERVED):
        faults = client.put(f"{ROOT}/{key}/x", entry | {field: value}).json()["faults"]
        assert [(f["field"], "operator" in str(f)) for f in faults] == [(field, True)]

        # As a request made by hand would, it also sends fields that the page does not offer.
        form = Form(browser, f"/settings/{key}/new")
        form.values |= {
            "name": f"typed{number}",
            **entry,
            field: "true" if value is True else value,
        }
        status = form.post().status_code
        assert trusted() == []
        if field in ("url", "base_url"):
            assert status == 400

    as_operator(cast, True)
    for number, (key, entry, field, value) in enumerate(RESERVED):
        assert client.put(f"{ROOT}/{key}/x{number}", entry | {field: value}).status_code == 201


@pytest.mark.parametrize(
    ("key", "entry", "moved"),
    [
        ("models", MODEL | {"base_url": LOCAL}, {"base_url": PUBLIC}),
        ("tools", TOOL | {"url": LOCAL}, {"url": PUBLIC}),
        ("channels", {"url": "json://localhost:1/"}, {"url": "slack://T1/B1/secret"}),
    ],
)
def test_the_operator_s_trust_does_not_follow_an_admin_to_another_address(
    cast, api, key, entry, moved
):
    client = api(cast.admin)
    as_operator(cast, True)
    client.put(f"{ROOT}/{key}/x", entry)
    version = matching(client.get(f"{ROOT}/{key}/x")["ETag"])
    assert len(trusted()) == 1

    as_operator(cast, False)
    assert client.put(f"{ROOT}/{key}/x", entry | moved, **version).status_code == 200
    assert trusted() == []
