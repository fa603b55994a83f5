"""What ``signoff doctor`` checks of the ways to sign in. It signs nobody in."""

import os
import secrets
from collections.abc import Iterator

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.http import HttpRequest

from signoff.accounts.models import Group, Team, User
from signoff.doctor.findings import Finding, broken, note, ok
from signoff.errors import Unavailable
from signoff.keys import ENCRYPTION, key_path
from signoff.secrets import decrypt
from signoff.signin import oidc
from signoff.signin.claims import ProviderFault
from signoff.signin.config import Provider
from signoff.signin.models import MappedStanding


def check_sign_in() -> Iterator[Finding]:
    if settings.OIDC:
        yield _provider(settings.OIDC)
        yield from _mapping(settings.OIDC)
    operators = User.objects.filter(is_superuser=True, is_active=True)
    if not (settings.PASSWORDS or any(user.has_usable_password() for user in operators)):
        yield note(
            "passwords",
            "They are off, and no operator has one for when the provider is down. Run `signoff "
            "user add USER --team TEAM --operator`.",
        )
    if settings.PUBLIC_URL.startswith("https:") and not settings.TRUSTED_PROXIES:
        yield note(
            "proxy",
            "Everyone seems to come from the proxy, and so shares one limit on failed sign-ins. "
            "Set SIGNOFF_TRUSTED_PROXIES to its address.",
        )
    if not _second_factors_are_readable():
        yield broken(
            "second factors",
            "They cannot be decrypted. Restore keys/encryption.key, or run `signoff reset "
            "second-factor USER` for each user who has one.",
        )


def _provider(provider: Provider) -> Finding:
    try:
        _try_client(oidc.Client(HttpRequest(), provider))
    except ProviderFault as fault:
        return broken("oidc", f"{provider.issuer}: {fault.detail} Check it, and SIGNOFF_OIDC_*.")
    return ok("oidc", f"{provider.issuer} answers. It must redirect to {oidc.callback_url()}.")


def _try_client(client: oidc.Client) -> None:
    """A provider checks the client before the code, so a made-up code tries the secret."""
    _ = client.openid_config  # First and apart, since any refusal of this is a fault.
    try:
        client.redeem(secrets.token_urlsafe(), secrets.token_urlsafe(48))
    except oidc.Refusal as refusal:
        if refusal.is_of_client:
            raise


def _mapping(provider: Provider) -> Iterator[Finding]:
    subject = "oidc mapping"
    teams = set(Team.objects.values_list("name", flat=True))
    groups = set(Group.objects.values_list("team__name", "name"))
    missing = {f"the team {entry.team}" for entry in provider.mapping if entry.team not in teams}
    missing |= {
        f"the group {group} in {entry.team}"
        for entry in provider.mapping
        for group in entry.groups
        if entry.team in teams and (entry.team, group) not in groups
    }
    if missing:
        advice = "Create what is missing, or mend SIGNOFF_OIDC_MAPPING."
        yield broken(subject, f"It names what is not here: {', '.join(sorted(missing))}. {advice}")
    elif provider.mapping:
        yield ok(subject, "Every team and group that it names exists.")
    else:
        yield note(subject, "Only linked or invited people get in. Set SIGNOFF_OIDC_MAPPING.")
    for kept in MappedStanding.objects.filter(kept_as_last_admin=True, member__role="admin"):
        advice = "Make someone else an admin, then demote or remove them."
        yield note(subject, f"{kept.member} was kept as its only admin. {advice}")


def _second_factors_are_readable() -> bool:
    stored = Authenticator.objects.filter(type=Authenticator.Type.TOTP)
    if not os.path.exists(key_path(settings.DATA_DIR, ENCRYPTION)):
        return not stored.exists()  # Reading one without the file would make a new key.
    try:
        for data in stored.values_list("data", flat=True):
            decrypt(data["secret"])
    except Unavailable:
        return False
    return True
