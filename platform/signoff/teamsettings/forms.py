"""The form for an entry of any section. It converts text, and leaves all checks to the spec."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from signoff.accounts.models import Member
from signoff.teamfile.editing import Stored
from signoff.teamfile.entries import stored_scope
from signoff.teamfile.faults import FAULTS_SHOWN, Fault, Refused
from signoff.teamfile.layout import Part
from signoff.teamfile.sections import Section
from signoff.teamsettings.controls import Control, Kind, controls_of
from signoff.teamsettings.inputs import Input


@dataclass(frozen=True)
class FormPart:
    part: Part
    inputs: list[Input]
    applies: bool

    @property
    def is_open(self) -> bool:
        """A fold hides no fault, and nothing that differs from the default."""
        leaves = [each for top in self.inputs for each in top.walk()]
        return any(each.faults or each.warnings or _differs(each) for each in leaves)


class EntryForm:
    def __init__(
        self,
        member: Member,
        section: Section[Any, Any],
        stored: Stored | None,
        posted: QueryDict | None = None,
    ) -> None:
        self.section, self.stored = section, stored
        self.faults: list[tuple[Input | None, str]] = []
        self._scope = stored.scope if stored else stored_scope(member.team)
        data = stored.data if stored else {}
        self.inputs = {
            control.name: self._input(control)
            for control in controls_of(section.spec, section.layout.looks)
            if member.user.is_superuser or data.get(control.name) or not control.look.for_operator
        }
        for name, each in self.inputs.items():
            each.show(data.get(name))
            each.has_secret = bool(stored and name in stored.secrets)
            each.fixed = bool(stored and name == "name")
            if posted is not None and not each.fixed:
                each.receive(posted)
        if stored and posted is None:
            for place, message in self._placed(stored.warnings):
                (place or self.inputs["name"]).warnings.append(message)

    @property
    def parts(self) -> list[FormPart]:
        """Fields that the layout does not place come last, so that none is left out."""
        parts = self.section.layout.parts
        placed = {name for part in parts for name in part.fields}
        rest = Part("Other" if parts else "", tuple(n for n in self.inputs if n not in placed))
        return [
            FormPart(part, inputs, self._applies(part))
            for part in (*parts, rest)
            if (inputs := [self.inputs[name] for name in part.fields if name in self.inputs])
        ]

    def read(self) -> tuple[dict[str, Any], list[Fault]]:
        """The entry, and the faults of the fields that could not be put into it."""
        data, faults = {}, []
        for each in (each for part in self.parts if part.applies for each in part.inputs):
            try:
                if (value := each.read()) is not None:
                    data[each.control.name] = value
            except ValueError as error:
                faults.append(Fault((each.control.name,), f"This is not valid JSON: {error}."))
        return data, faults

    def refuse(self, refusal: Refused) -> None:
        self.faults = list(self._placed(refusal.faults))
        for place, message in self.faults:
            if place:
                place.faults.append(message)

    def differences(self, other: "EntryForm") -> list[Input]:
        """The inputs of ``other`` that hold something else than this form's."""
        own = {each.id: each for top in self.inputs.values() for each in top.walk()}
        return [
            each
            for top in other.inputs.values()
            for each in top.walk()
            if each.control.kind not in (Kind.SECRET, Kind.NESTED)
            and each.id in own
            and _content(each) != _content(own[each.id])
        ]

    def _input(self, control: Control) -> Input:
        children = [self._input(child) for child in control.children]
        offered = control.choices or [*control.look.labels, *self._names(control)]
        return Input(control, offered, children)

    def _names(self, control: Control) -> list[str]:
        if control.source == "members":
            members = self._scope.team.member_set.values_list("user__username", flat=True)
            return sorted(members)
        names = set(self._scope[control.source].names) if control.source else set()
        if control.kind is Kind.RANKING and self.stored and control.source == self.section.key:
            names.discard(self.stored.name)
        return sorted(names, key=str.casefold)

    def _applies(self, part: Part) -> bool:
        return not part.only_if or self.inputs[part.only_if[0]].text == part.only_if[1]

    def _placed(self, faults: Iterable[Fault]) -> Iterator[tuple[Input | None, str]]:
        for fault in list(faults)[:FAULTS_SHOWN]:
            top = self.inputs.get(str(fault.path[0])) if fault.path else None
            yield top.place_of(fault) if top else (None, fault.describe())


def _content(each: Input) -> Any:
    if each.control.kind is Kind.SWITCH:
        return each.is_on
    return each.values if each.control.kind in (Kind.LIST, Kind.RANKING) else each.text


def _differs(each: Input) -> bool:
    try:
        return each.has_secret or each.read() is not None
    except ValueError:
        return True
