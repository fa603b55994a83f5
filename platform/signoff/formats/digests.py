"""One spelling of a JSON value, whatever the order of its keys. Stored digests depend on it."""

import json
from hashlib import sha256
from typing import Any


def canonical_json(value: Any) -> str:
    """Unlike ``==``, it tells 1 from true."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def json_digest(*values: Any) -> str:
    return sha256(canonical_json(values).encode()).hexdigest()
