"""Which control a field of a spec gets, judging by its type."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any, get_args, get_origin

from pydantic.fields import FieldInfo

from signoff.formats.durations import format_duration
from signoff.teamfile.layout import Look
from signoff.teamfile.specs import Reference, Spec
from signoff.teamfile.values import Choice
from signoff.text import clean_text


class Kind(StrEnum):
    """Each has a template in settings/controls/."""

    LINE = "line"
    TEXT = "text"
    JSON = "json"
    SECRET = "secret"
    SWITCH = "switch"
    SELECT = "select"
    LIST = "list"
    RANKING = "ranking"
    NESTED = "nested"


@dataclass(frozen=True)
class Control:
    name: str  # Its path, as in "prices.input".
    kind: Kind
    label: str
    hint: str
    required: bool
    default: Any
    look: Look
    choices: tuple[str, ...] = ()
    source: str = ""  # The section whose names are the choices.
    children: tuple["Control", ...] = ()

    @property
    def key(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_closed(self) -> bool:
        """Whether only its choices will do."""
        return self.look.strict if self.look.offers else bool(self.choices or self.source)


def controls_of(spec: type[Spec], looks: Mapping[str, Look], under: str = "") -> list[Control]:
    return [_control(under + name, field, looks) for name, field in spec.model_fields.items()]


def _control(name: str, field: FieldInfo, looks: Mapping[str, Look]) -> Control:
    traits = [*_traits(field.annotation), *map(_function_of, field.metadata)]
    look = looks.get(name, Look())
    choices = next((each.choices for each in traits if isinstance(each, Choice)), ())
    source = next((each.section for each in traits if isinstance(each, Reference)), "")
    specs = [each for each in traits if isinstance(each, type) and issubclass(each, Spec)]
    kind = _kind(field, traits, look, nested=bool(specs), closed=bool(choices or source))
    default = None if field.is_required() else field.get_default(call_default_factory=True)
    if kind is Kind.SELECT and bool in traits:
        choices = ("yes", "no")
    return Control(
        name,
        kind,
        field.title or name.rpartition(".")[2].replace("_", " ").capitalize(),
        field.description or "",
        field.is_required(),
        format_duration(default) if default and format_duration in traits else default,
        look,
        choices,
        look.offers or source,
        tuple(controls_of(specs[0], looks, f"{name}.")) if kind is Kind.NESTED else (),
    )


def _kind(field: FieldInfo, traits: list[Any], look: Look, *, nested: bool, closed: bool) -> Kind:
    if field.exclude:
        return Kind.SECRET
    if dict in traits or (nested and list in traits):
        return Kind.JSON
    if nested:
        return Kind.NESTED
    if list in traits:
        return Kind.RANKING if look.ordered else Kind.LIST
    if bool in traits:
        return Kind.SWITCH if isinstance(field.default, bool) else Kind.SELECT
    if look.strict if look.offers else closed:
        return Kind.SELECT
    return Kind.TEXT if clean_text in traits and str.strip not in traits else Kind.LINE


def _traits(annotation: Any) -> Iterator[Any]:
    """The types in an annotation, and the functions that validate and serialise them."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        yield from _traits(arguments[0])
        yield from map(_function_of, arguments[1:])
        return
    yield origin or annotation
    for argument in arguments:
        yield from _traits(argument)


def _function_of(metadata: Any) -> Any:
    return getattr(metadata, "func", metadata)
