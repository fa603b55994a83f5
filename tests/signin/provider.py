"""A real OpenID Connect server on loopback: oidc-provider-mock, made to insist on PKCE."""

import json
import logging
import re
import threading
from base64 import urlsafe_b64encode
from hashlib import sha256
from urllib.parse import parse_qs, urlsplit

import flask
import oidc_provider_mock
from werkzeug.serving import make_server

from tests.rig.site import Api

MAPPING = [
    {"members_of": "staff", "team": "acme"},
    {"members_of": "money", "team": "acme", "groups": ["finance"]},
    {"members_of": "leads", "team": "acme", "role": "admin"},
    {"members_of": "audit", "team": "acme", "role": "auditor"},
    {"members_of": "abroad", "team": "globex"},
]


class Provider:
    """``changes`` holds, by path, functions that take the server's answer and give another."""

    def __init__(self):
        self.changes, self._challenges = {}, {}
        app = oidc_provider_mock.app(require_client_registration=True, require_nonce=True)
        app.before_request(self._check_verifier)
        app.after_request(self._amend)
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._server = make_server("127.0.0.1", 0, app, threaded=True)
        self.issuer = f"http://127.0.0.1:{self._server.server_port}"
        self._api = Api(self.issuer)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._api.close()
        self._server.shutdown()

    def register(self, site_url):
        """The variables that make a site its client."""
        body = {"redirect_uris": [f"{site_url}/accounts/oidc/callback"]}
        client = self._api.post("/oauth2/clients", json=body).json()
        return {
            "SIGNOFF_PUBLIC_URL": site_url,
            "SIGNOFF_OIDC_ISSUER": self.issuer,
            "SIGNOFF_OIDC_CLIENT_ID": client["client_id"],
            "SIGNOFF_OIDC_CLIENT_SECRET": client["client_secret"],
            "SIGNOFF_OIDC_NAME": "Acme ID",
            "SIGNOFF_OIDC_MAPPING": json.dumps(MAPPING),
        }

    def describe(self, subject, **claims):
        assert self._api.put(f"/users/{subject}", json=claims).ok

    def authorize(self, leaving, **form):
        """From the site's answer that sends a browser here, the address that it is sent back to."""
        url = leaving["Refresh"].partition("url=")[2]
        return self._api.post(url, data=form, allow_redirects=False).headers["Location"]

    def _check_verifier(self):
        form = flask.request.form
        if challenge := self._challenges.pop(form.get("code"), None):
            digest = sha256(form.get("code_verifier", "").encode()).digest()
            if urlsafe_b64encode(digest).rstrip(b"=").decode() != challenge:
                return {"error": "invalid_grant"}, 400
        return None

    def _amend(self, response):
        query = flask.request.args
        if code := parse_qs(urlsplit(response.location or "").query).get("code"):
            assert query["code_challenge_method"] == "S256"
            self._challenges[code[0]] = query["code_challenge"]
        if response.mimetype == "text/html":  # Its pages would load a style from the internet.
            response.data = re.sub(rb"<link\b[^>]*>", b"", response.data)
        change = self.changes.get(flask.request.path)
        return flask.make_response(change(response.json)) if change else response
