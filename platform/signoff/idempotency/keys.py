"""What a key is, alike for the API's header and the chat's form."""

from signoff.errors import Invalid, Problem

HEADER = "Idempotency-Key"
KEY_CHARACTERS = 255


class KeyReused(Problem):
    status = 422

    def __init__(self) -> None:
        detail = "This idempotency key was used for a different request. Give each its own."
        super().__init__("idempotency_key_reused", detail, field=HEADER)


def is_key(text: str) -> bool:
    return 0 < len(text) <= KEY_CHARACTERS and text.isascii() and text.isprintable()


def checked_key(text: str) -> str:
    if not is_key(key := text.strip()):
        detail = f"{HEADER}: Use 1 to {KEY_CHARACTERS} printable ASCII characters, such as a UUID."
        raise Invalid("invalid_idempotency_key", detail, field=HEADER)
    return key
