"""Makes the OpenAPI document stricter than it is for clients, to whom it leaves room to grow."""

CODES = "x-extensible-enum"


def closed(value):
    """An answer may then have no field, and an error no code, that is not listed."""
    if isinstance(value, list):
        return [closed(item) for item in value]
    if not isinstance(value, dict):
        return value
    copy = {"enum" if key == CODES else key: closed(item) for key, item in value.items()}
    if copy.get("type") == "object" and "properties" in copy:
        copy.setdefault("additionalProperties", False)
    return copy
