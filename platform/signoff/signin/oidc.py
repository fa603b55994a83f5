"""The authorization code flow, on django-allauth's client. Import it on first use."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

import requests
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.internal.statekit import unstash_state
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from signoff.errors import Forbidden, Invalid
from signoff.limits import MEGABYTE
from signoff.monitoring.watches import in_background
from signoff.signin.claims import Person, ProviderFault
from signoff.signin.config import Provider, is_protected
from signoff.text import shorten

ANSWER_SECONDS = 5.0
ANSWER_BYTES = MEGABYTE
_ID = "oidc"
_REFUSALS = {
    "invalid_client": "It refused this site's client id or secret.",
    "unauthorized_client": "It refused this site's client id or secret.",
    "invalid_scope": "It does not know a scope in SIGNOFF_OIDC_SCOPES.",
}


class Refusal(ProviderFault):
    """An error of OAuth's. Its description is not shown: anyone can put one in an address."""

    def __init__(self, error: str) -> None:
        named = shorten(error, 40) if error.isidentifier() else "an error"
        super().__init__(_REFUSALS.get(error) or f"It answered with {named}.")
        self.is_of_client = error.endswith("_client")


def callback_url() -> str:
    return f"{settings.PUBLIC_URL}{reverse('oidc_callback')}"


def begin(request: HttpRequest, provider: Provider, purpose: dict[str, str]) -> str:
    """Where to send the browser. ``finish`` hands ``purpose`` back."""
    nonce = secrets.token_urlsafe(24)
    response = Client(request, provider).flow.redirect(
        request, "login", data={"nonce": nonce, "purpose": purpose}, auth_params={"nonce": nonce}
    )
    return str(response.url)


def finish(request: HttpRequest, provider: Provider) -> tuple[Person, dict[str, str]]:
    state = unstash_state(request, state_id=request.GET.get("state", ""), provider_id=_ID)
    if state is None:
        detail = "This sign-in took too long, was finished already, or began in another browser."
        raise Invalid("sign_in_expired", detail)
    error, code = request.GET.get("error", ""), request.GET.get("code")
    if error == "access_denied":
        raise Forbidden("sign_in_denied", f"{provider.name} refused it, or you cancelled it there.")
    if error or not code:
        raise Refusal(error)
    client = Client(request, provider)
    claims = client.claims(client.redeem(code, state["pkce_code_verifier"]))
    if claims.get("nonce") != state["data"]["nonce"]:
        raise ProviderFault("Its ID token is for another sign-in.")
    return Person.read(claims, provider.groups_claim), state["data"]["purpose"]


class Client(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    def __init__(self, request: HttpRequest, provider: Provider) -> None:
        super().__init__(request, _ID)
        self._issuer = provider.issuer
        app = SocialApp(
            provider_id=_ID, client_id=provider.client_id, secret=provider.client_secret
        )
        app.settings = {"scope": provider.scopes, "oauth_pkce_enabled": True}
        self.flow = OpenIDConnectProvider(request, app)
        self.flow.get_oauth2_adapter = lambda request: self

    def get_provider(self) -> OpenIDConnectProvider:
        return self.flow

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return callback_url()

    @property
    def basic_auth(self) -> bool:
        """Basic is the default of a provider that names no method."""
        methods = self.openid_config.get("token_endpoint_auth_methods_supported")
        return bool(self.flow.app.secret) and "client_secret_post" not in str(methods)

    @cached_property
    def openid_config(self) -> dict[str, Any]:
        with _Session() as session:
            url = f"{self._issuer.rstrip('/')}/.well-known/openid-configuration"
            config: dict[str, Any] = session.get(url).json()
        if config.get("issuer") != self._issuer:
            named = shorten(str(config.get("issuer")), 200)
            raise ProviderFault(f"It calls itself {named!r}, and SIGNOFF_OIDC_ISSUER must too.")
        optional = config.keys() & {"userinfo_endpoint"}
        for name in ("authorization_endpoint", "token_endpoint", "jwks_uri", *optional):
            if not is_protected(config.get(name)):
                raise ProviderFault(f"Its configuration has no {name} that uses https.")
        return config

    def redeem(self, code: str, verifier: str) -> dict[str, Any]:
        with _faulting("It sent no access token."):
            client = self.get_client(self.request, self.flow.app)
            tokens: dict[str, Any] = client.get_access_token(code, pkce_code_verifier=verifier)
        # Having come straight from the issuer over TLS, the ID token needs no other signature.
        self.did_fetch_access_token = True
        return tokens

    def claims(self, tokens: dict[str, Any]) -> dict[str, Any]:
        with _faulting("Its ID token is missing, has expired, or is not meant for this site."):
            claims: dict[str, Any] = self._decode_id_token(self.flow.app, tokens.get("id_token"))
        if "userinfo_endpoint" not in self.openid_config:
            return claims
        more: dict[str, Any] = self._fetch_user_info(tokens["access_token"])
        if more.get("sub") != claims.get("sub"):
            raise ProviderFault("Its user info is about someone else than its ID token.")
        return more | claims


class SocialAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def get_requests_session(self) -> requests.Session:
        return _Session()


class _Session(requests.Session):
    """Returns a JSON object of a bounded size within a bounded time, or raises."""

    def request(self, *args: Any, **options: Any) -> requests.Response:
        options |= {"timeout": ANSWER_SECONDS, "allow_redirects": False, "stream": True}
        ask = partial(super().request, *args, **options)
        try:
            # The timeout of requests holds for each read, not for a whole answer.
            response = in_background(lambda: _read(ask())).result(ANSWER_SECONDS)
        except (TimeoutError, requests.Timeout):
            raise ProviderFault(f"It did not answer in {ANSWER_SECONDS:g} seconds.") from None
        except requests.exceptions.SSLError:
            raise ProviderFault("Its TLS certificate is not trusted.") from None
        except requests.RequestException:
            raise ProviderFault("It could not be reached.") from None
        _check(response)
        return response


def _read(response: requests.Response) -> requests.Response:
    body = bytearray()
    with response:
        for chunk in response.iter_content(2**16):
            body += chunk
            if len(body) > ANSWER_BYTES:
                raise ProviderFault(f"Its answer has more than {ANSWER_BYTES:,} bytes.")
    response._content = bytes(body)
    response.headers["Content-Type"] = "application/json"  # ``_check`` sees that it is.
    return response


def _check(response: requests.Response) -> None:
    try:
        body = json.loads(response.content)
    except (ValueError, RecursionError):
        body = None
    if response.status_code != 200:
        if isinstance(body, dict) and isinstance(body.get("error"), str):
            raise Refusal(body["error"])
        raise ProviderFault(f"It answered with the status {response.status_code}.")
    if not isinstance(body, dict):
        raise ProviderFault("Its answer is not a JSON object.")


@contextmanager
def _faulting(detail: str) -> Iterator[None]:
    """django-allauth's own text would quote the answer, tokens and all."""
    try:
        yield
    except OAuth2Error:
        raise ProviderFault(detail) from None
