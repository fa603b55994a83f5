"""Sections whose entries have an address, and a secret that is sent there."""

from collections.abc import Iterator
from typing import Any, ClassVar

from signoff.network.outbound import names_private_address
from signoff.teamfile.changes import Hidden
from signoff.teamfile.faults import Fault
from signoff.teamfile.scope import Scope
from signoff.teamfile.sections import EntryT, RowT, Section

PRIVATE_TITLE = "May lead into a private network"
PRIVATE_HINT = "Automatic means yes for an address that the operator set."
SECRET_HINT = "Stored encrypted, and never shown again. Changing the address removes it."
VARIABLE_HINT = "Instead of storing the secret: an environment variable of the server."


class Destinations(Section[EntryT, RowT]):
    """Entry and row have the two fields named here, ``SECRET_env`` and ``allow_private``.

    A secret, and the operator's trust, are given to one address. They last while it stays the same.
    """

    address: ClassVar[str]
    secret: ClassVar[str]

    def check(self, entry: EntryT, row: RowT, scope: Scope) -> Iterator[Fault]:
        variable = getattr(entry, self._variable)
        if variable and getattr(entry, self.secret):
            yield Fault((self.secret,), f"Give either this or {self._variable}, not both.")
        private = self._allows_private(entry, row, scope)
        if not private and names_private_address(getattr(entry, self.address)):
            reason = "This is a private or local address, which only the operator may allow."
            yield Fault((self.address,), reason)
        if scope.as_operator:
            return
        if private and not self._kept("allow_private", entry, row):
            yield Fault(("allow_private",), "Only the operator may allow private addresses.")
        if variable and variable != self._kept(self._variable, entry, row):
            reason = "Only the operator may send an environment variable to an address."
            yield Fault((self._variable,), reason)

    def fill(self, entry: EntryT, row: RowT, scope: Scope) -> None:
        private, secret = self._allows_private(entry, row, scope), getattr(entry, self.secret)
        if secret is None and not getattr(entry, self._variable):
            secret = self._kept(self.secret, entry, row)
        super().fill(entry, row, scope)
        for column, value in (("allow_private", private), (self.secret, secret or "")):
            setattr(row, column, value)

    def export(self, row: RowT) -> dict[str, Any]:
        entry = super().export(row)
        # The operator applies the file, so it is the lack of trust that has to be written down.
        if entry["allow_private"] or not getattr(row, self.address):
            del entry["allow_private"]
        return entry

    def snapshot(self, row: RowT) -> dict[str, Any]:
        secret = getattr(row, self.secret)
        return super().snapshot(row) | {self.secret: Hidden(secret) if secret else None}

    @property
    def _variable(self) -> str:
        return f"{self.secret}_env"

    def _allows_private(self, entry: Any, row: RowT, scope: Scope) -> bool:
        choices = entry.allow_private, self._kept("allow_private", entry, row), scope.as_operator
        return next(choice for choice in choices if choice is not None) is True

    def _kept(self, column: str, entry: EntryT, row: RowT) -> Any:
        """What the row holds, or None if it was meant for another address."""
        moved = row._state.adding or getattr(row, self.address) != getattr(entry, self.address)
        return None if moved else getattr(row, column)
