"""What a person does with a browser, a password and an authenticator app."""

import re
import time
from base64 import b32decode

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.contrib.auth import get_user
from django.test import Client

from signoff.accounts.links import set_password
from tests.web.reading import Html

PASSWORD = "correct horse battery"


def who(browser):
    return get_user(browser).username


def words(response):
    return Html(response.text).text


def sign_in(username, password=PASSWORD, browser=None, **options):
    browser = browser or Client()
    form = {"login": username, "password": password}
    browser.answer = browser.post("/accounts/login", form, **options)
    return browser


def trusted_browser(user):
    """Signed in, and with the password given again."""
    set_password(user, PASSWORD)
    browser = sign_in(user.username)
    assert browser.post("/accounts/again", {"password": PASSWORD}).status_code == 302
    return browser


def code_for(key):
    return TOTP(b32decode(key.replace(" ", "")), 6, SHA1(), 30).generate(time.time()).decode()


def add_app(browser):
    """The key, and the recovery codes."""
    [key] = re.findall(r'id="totp-key">([^<]+)', browser.get("/accounts/security/app").text)
    page = browser.post("/accounts/security/app", {"code": code_for(key)}, follow=True)
    return key, re.findall(r"<li>(\d{8})</li>", page.text)


def enter_code(browser, code, **options):
    return browser.post("/accounts/login/code", {"code": code}, **options)
