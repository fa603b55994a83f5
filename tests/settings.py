"""The product's settings, cut off from the environment of whoever runs the tests."""

import os

for _name in list(os.environ):
    if _name.startswith(("SIGNOFF_", "OTEL_")) or _name in ("DATABASE_URL", "REDIS_URL"):
        del os.environ[_name]
# Each test gets a data directory of its own. Nothing can be created under this one.
os.environ["SIGNOFF_DATA_DIR"] = os.devnull

from signoff.settings import *  # noqa: E402, F403

del os.environ["SIGNOFF_DATA_DIR"]

SECRET_KEY = "only-for-tests"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
