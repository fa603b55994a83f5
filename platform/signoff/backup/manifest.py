"""What a backup says about itself. Every later release must be able to read this."""

import json
from typing import Literal

from pydantic import AwareDatetime, BaseModel

from signoff.errors import Invalid

FORMAT = 1
Kind = Literal["boolean", "bytes", "date", "decimal", "float", "integer", "text", "time", "uuid"]
# A table's columns, in the order of the values in each of its rows.
Columns = dict[str, Kind]


class Damaged(Invalid):
    def __init__(self, cause: str) -> None:
        detail = f"The backup is damaged or cut off: {cause}. Nothing was restored."
        super().__init__("backup_damaged", detail)


class NotABackup(Invalid):
    def __init__(self, advice: str) -> None:
        super().__init__("not_a_backup", f"This is not a file that `signoff backup` made. {advice}")


class Repacked(NotABackup):
    def __init__(self) -> None:
        super().__init__(
            "It is a tar file with other members, or in another order. A backup that was unpacked "
            "and packed again cannot be checked, so restore the original."
        )


class TooNew(Invalid):
    def __init__(self, release: object, cause: str) -> None:
        super().__init__(
            "backup_too_new",
            f"The backup is from a newer Signoff, {release!r:.40}: {cause}. "
            "Restore it with that release or a later one.",
        )


class Manifest(BaseModel, frozen=True):
    signoff_backup: int = FORMAT
    release: str
    made_at: AwareDatetime
    migrations: list[tuple[str, str]]
    tables: dict[str, Columns]


def read_manifest(content: bytes) -> Manifest:
    try:
        fields = json.loads(content)
        if (format := fields["signoff_backup"]) > FORMAT:
            raise TooNew(fields["release"], f"its format is {format}, and this one reads {FORMAT}")
        return Manifest.model_validate(fields)
    except (ValueError, LookupError, TypeError, RecursionError):
        raise Damaged("its manifest cannot be read") from None
