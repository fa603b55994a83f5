"""What people do to accounts and to a team's configuration leaves entries."""

import io
import json

import pytest
from django.core.management import call_command

from signoff.accounts.links import set_password
from signoff.accounts.members import add_member
from signoff.teamfile.applying import apply_file
from signoff.teamfile.entries import remove_entry, save_entry
from signoff.teamfile.faults import Refused
from tests.audit.reading import Tail, export

PASSWORD, NEW_PASSWORD = "first-long-password", "second-long-password"


def test_an_accounts_life_is_in_each_of_its_teams(cast, client):
    acme, globex = Tail(cast.team), Tail(cast.outsider.team)
    add_member("owner", "globex", groups=["finance"])
    add_member("owner", "globex", groups=["finance"])
    add_member("owner", "globex", role="admin", groups=["legal"])
    assert globex.summaries() == [
        "The operator created the group finance",
        "The operator added owner as member, in finance",
        "The operator created the group legal",
        "The operator changed owner's role to admin and groups to finance, legal",
    ]
    assert not acme.new()

    set_password(cast.owner.user, PASSWORD)
    for name, password in [(PASSWORD, "x"), ("?", "x"), ("Owner", "wrong"), ("owner", PASSWORD)]:
        client.post("/accounts/login", {"login": name, "password": password})
    change = {"oldpassword": PASSWORD, "password1": NEW_PASSWORD, "password2": NEW_PASSWORD}
    client.post("/accounts/password", change)
    secret = client.post("/accounts/tokens", {"name": "CI", "scopes": "all"}).context["secret"]
    client.post(f"/accounts/tokens/{cast.owner.tokens.get().id}/revoke")
    for address in ("owner@example.com", "owner@example.com"):
        client.post("/accounts/email", {"email": address})
    client.post("/accounts/logout")
    call_command("token", "create", "owner", "--team", "acme", stdout=io.StringIO())
    add_member("owner", "acme", operator=True, email="other@example.com")

    in_acme = acme.summaries()
    assert in_acme == [
        "The operator set owner's password",
        "Someone failed to sign in as owner",
        "owner signed in",
        "owner set their password",
        "owner created the API token “CI”",
        "owner revoked the API token “CI”",
        "owner changed their email address",
        "owner signed out",
        "The operator created an API token for owner",
        "The operator changed owner's email address",
        "owner became an operator of the site",
    ]
    assert globex.summaries() == [line for line in in_acme if "token" not in line]
    text = export(cast.team)
    assert '"address":"127.0.0.1"' in text
    assert not [word for word in (PASSWORD, NEW_PASSWORD, "wrong", secret, "@") if word in text]


def test_each_change_of_configuration_is_recorded_without_its_secrets(cast):
    def apply(rules, **options):
        apply_file(json.dumps({"team": "acme", "rules": rules}).encode(), "team.json", **options)

    tail, rule = Tail(cast.team), {"name": "reads", "tool": "read_file", "effect": "ask"}
    apply([rule], dry_run=True)
    with pytest.raises(Refused):
        apply([rule, {"name": "broken"}])
    assert not tail.new()

    for rules in ([rule], [rule], [rule | {"effect": "allow"}], []):
        apply(rules, prune=True)
    created, updated, removed = tail.new()
    assert (created["type"], created["actor"]) == ("config.created", None)
    assert created["content"]["entry"].items() >= rule.items()
    changes = {"effect": {"before": "ask", "after": "allow"}}
    assert updated["content"] == {"kind": "rule", "name": "reads", "changes": changes}
    assert (removed["type"], removed["content"]["entry"]["effect"]) == ("config.removed", "allow")

    tool = {"name": "pay", "url": "https://pay.example/"}
    for secret in ("hunter-1", "hunter-2"):
        save_entry(cast.admin, "tools", tool | {"bearer_token": secret}, as_operator=False)
    remove_entry(cast.admin, "tools", "pay")
    assert tail.summaries() == [
        "admin created the tool pay",
        "admin changed the tool pay: bearer_token",
        "admin removed the tool pay",
    ]
    assert "hunter" not in export(cast.team)
