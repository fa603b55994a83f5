"""The kinds of value that entries hold. Each takes what people type, and says what is wrong."""

import math
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer
from yarl import URL

from signoff.accounts.members import checked_name
from signoff.errors import Invalid
from signoff.formats.durations import format_duration, parse_duration
from signoff.teamfile.faults import Faulty, Path, quoted
from signoff.teamfile.reading import Unquoted
from signoff.text import clean_text

_COUNT = re.compile(r"(\d{1,3}(?:[,_' ]\d{3}){1,3}|\d{1,12})(\.\d{1,6})? ?([km])?")
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,300})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_BOOLEANS = {"true": True, "false": False}
_VARIABLE = re.compile(r"\$?\{?([A-Za-z_][A-Za-z0-9_]{0,127})\}?")
_KEY_LIKE = re.compile(r"(?=.*[a-z])(?=.*[0-9]).*[A-Za-z0-9]{20}")


@dataclass(frozen=True)
class Choice:
    choices: tuple[str, ...]

    def __call__(self, value: Any) -> str:
        listed = ", ".join(self.choices)
        if not isinstance(value, str):
            raise Faulty(f"Must be one of: {listed}.")
        if (choice := value.strip().lower()) not in self.choices:
            raise Faulty(f"{quoted(value)} is not one of: {listed}.", value, self.choices)
        return choice


def one_of(choices: Collection[str]) -> BeforeValidator:
    listed = tuple(choices)
    return BeforeValidator(Choice(listed), json_schema_input_type=Literal[listed])


def _items(value: Any) -> Any:
    """Lets one name stand for a list of one."""
    return [value] if isinstance(value, str) else value


def _name(text: str) -> str:
    name = unicodedata.normalize("NFC", text).strip()
    if not (0 < len(name) <= 64 and name.isprintable()):
        raise Faulty(f"{quoted(text)} cannot be a name. Use 1 to 64 visible characters.")
    return name


def account_name(what: str) -> AfterValidator:
    """Teams and groups are named by the same rules as on the command line."""

    def check(text: str) -> str:
        try:
            return checked_name(text, what)
        except Invalid as error:
            raise Faulty(error.detail) from None

    return AfterValidator(check)


def read_count(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if match := _COUNT.fullmatch(" ".join(value.lower().removeprefix("+").split())):
        whole, fraction, suffix = match.groups("")
        if len(fraction) == 4 and not suffix:
            raise Faulty(f"{quoted(value)} is ambiguous. Write the number without the dot.")
        scale = {"": 1, "k": 1000, "m": 1_000_000}[suffix]
        number = Decimal(re.sub(r"\D", "", whole) + fraction) * scale
        if number == int(number):
            return int(number)
    raise Faulty(f'{quoted(value)} is not a count. Write it like 50, "128,000" or "128k".')


def _duration(value: Any) -> int:
    if isinstance(value, dict | list):
        raise Faulty('Must be a duration, such as "4h".')
    return parse_duration(str(value))


def _address(text: str) -> str:
    address = text.strip()
    try:
        url = URL(address)
        well_formed = url.scheme in ("http", "https") and url.host and url.port
    except ValueError:
        well_formed = False
    # No message repeats the address, which may hold a password.
    if not well_formed or not address.isprintable() or " " in address or len(address) > 2000:
        raise Faulty("Must be a whole address that starts with http:// or https://.")
    if url.user is not None or url.password is not None:
        raise Faulty("An address is shown and exported, so it cannot hold a name or a password.")
    return address


def _variable(text: str) -> str:
    if not text.strip():
        return ""
    match = _VARIABLE.fullmatch(text.strip())
    if not match or _KEY_LIKE.match(match[1]):
        raise Faulty("Must name an environment variable, like MAIN_KEY, and not hold the secret.")
    return match[1]


def _json(value: Any, path: Path = ()) -> Any:
    """Of unquoted scalars, only what JSON would write as a number or a boolean becomes one."""
    if isinstance(value, dict):
        return {key: _json(item, (*path, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_json(item, (*path, index)) for index, item in enumerate(value)]
    if not isinstance(value, Unquoted):
        return value
    if not (number := _JSON_NUMBER.fullmatch(value)):
        return _BOOLEANS.get(value.lower(), str(value))
    if not number.lastindex:
        return int(value)
    if not math.isfinite(float(value)):
        raise Faulty(f"{quoted(value)} is too large a number.", path=path)
    return float(value)


Text = Annotated[str, AfterValidator(clean_text)]
Line = Annotated[Text, AfterValidator(str.strip)]
Name = Annotated[str, AfterValidator(_name)]
Count = Annotated[int, Field(ge=1, le=1_000_000_000), BeforeValidator(read_count)]
Duration = Annotated[
    int, BeforeValidator(_duration, json_schema_input_type=str), PlainSerializer(format_duration)
]
Address = Annotated[str, AfterValidator(_address)]
Variable = Annotated[str, AfterValidator(_variable)]
JsonObject = Annotated[dict[str, Any], BeforeValidator(_json)]

ONE_OR_MANY = BeforeValidator(_items)
