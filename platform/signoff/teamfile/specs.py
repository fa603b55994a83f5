"""The shape of an entry as a pydantic model, and pydantic's errors as faults."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from signoff.teamfile.faults import Fault, Faulty, Path, near_miss, quoted
from signoff.teamfile.scope import Scope
from signoff.teamfile.values import Name

_REASONS = {
    "missing": "This field is required.",
    "string_type": "Must be text.",
    "too_short": "Must not be empty.",
    "too_long": "Must be at most {max_length} characters long.",
    "string_too_long": "Must be at most {max_length} characters long.",
    "list_type": "Must be a list.",
    "dict_type": 'Must be a mapping of "field: value".',
    "model_type": 'Must be a mapping of "field: value".',
    "bool_type": "Must be true or false.",
    "bool_parsing": "Must be true or false.",
    "int_type": "Must be a whole number.",
    "float_type": "Must be a number, like 0.5.",
    "float_parsing": "Must be a number, like 0.5.",
    "decimal_type": "Must be a number, like 0.5.",
    "decimal_max_places": "Must have at most {decimal_places} decimal places.",
    "decimal_parsing": "Must be a number, like 0.5.",
    "greater_than_equal": "Must be at least {ge:,}.",
    "less_than_equal": "Must be at most {le:,}.",
}


class Spec(BaseModel):
    """Validated with a ``Scope`` as its context, so that one pass finds every fault."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _leave_out_nulls(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = cls.model_fields
        return {key: value for key, value in data.items() if value is not None or key not in known}


class Entry(Spec):
    name: Name

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> dict[str, Any]:
        """The API takes the name from the address."""
        generated: dict[str, Any] = handler(schema)
        handler.resolve_ref_schema(generated)["required"].remove("name")
        return generated


def scope_of(info: ValidationInfo) -> Scope:
    assert isinstance(info.context, Scope)
    return info.context


@dataclass(frozen=True)
class Reference:
    section: str

    def __call__(self, name: str, info: ValidationInfo) -> str:
        scope_of(info).require(self.section, name)
        return name


def refers_to(section: str) -> AfterValidator:
    """The value names an entry of ``section`` that will exist once the change is made."""
    return AfterValidator(Reference(section))


def _secret(value: str, info: ValidationInfo) -> str:
    if not scope_of(info).takes_secrets:
        raise Faulty(
            "A secret does not belong in a file. Put it in an environment variable, "
            f"and name that in {info.field_name}_env."
        )
    secret = value.strip()
    if not (secret.isascii() and secret.isprintable()):
        raise Faulty("It holds a character that no key does. Copy it again.")
    return secret


# None keeps what is stored, and "" removes it.
Secret = Annotated[
    Annotated[str, Field(max_length=8192), AfterValidator(_secret)] | None,
    Field(exclude=True, repr=False),
]

SpecT = TypeVar("SpecT", bound=Spec)


def parse(spec: type[SpecT], data: Any, scope: Scope | None) -> tuple[SpecT | None, list[Fault]]:
    try:
        return spec.model_validate(data, context=scope), []
    except ValidationError as error:
        errors = error.errors(include_url=False, include_input=False)
    missing = [error["loc"] for error in errors if error["type"] == "missing"]
    # A misspelt field is one fault, and not also a missing field.
    misspelt = {
        path
        for path in missing
        for error in errors
        if error["type"] == "extra_forbidden" and near_miss(str(error["loc"][-1]), [str(path[-1])])
    }
    return None, [_fault(spec, error) for error in errors if error["loc"] not in misspelt]


def unknown_field(path: Path, known: Collection[str]) -> Fault:
    return Fault(path, f"There is no field {quoted(str(path[-1]))} here.", str(path[-1]), known)


def _fault(spec: type[Spec], error: ErrorDetails) -> Fault:
    path, context = error["loc"], error.get("ctx", {})
    if error["type"] == "extra_forbidden":
        return unknown_field(path, _fields_at(spec, path[:-1]))
    if cause := context.get("error"):
        return cause.fault.under(*path) if isinstance(cause, Faulty) else Fault(path, str(cause))
    if error["type"] in _REASONS:
        return Fault(path, _REASONS[error["type"]].format(**context))
    return Fault(path, error["msg"].replace("Input should", "Must") + ".")


def _fields_at(spec: type[Spec], path: Path) -> list[str]:
    for step in path:
        if isinstance(step, str):
            spec = next(_specs_in(spec.model_fields[step].annotation))
    return [name for name, field in spec.model_fields.items() if not field.exclude]


def _specs_in(annotation: Any) -> Iterator[type[Spec]]:
    if isinstance(annotation, type) and issubclass(annotation, Spec):
        yield annotation
    for argument in get_args(annotation):
        yield from _specs_in(argument)
