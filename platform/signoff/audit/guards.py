"""Triggers that keep the trail append-only, whatever code talks to the database.

They stop mistakes. Whoever owns the database can drop them, which is what the chain is for.
"""

from django.apps.registry import Apps
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from signoff.audit.chain import ERASURE

_REFUSAL = "The audit trail is append-only."
_KEPT = ("team_id", "seq", "at", "type", "subject", "digest", "hash")
_ERASED = ("salt", "actor_id", "actor_name", "content")


def create_guards(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    guards = _postgresql() if editor.connection.vendor == "postgresql" else _sqlite()
    for sql in guards:
        editor.execute(sql, params=None)


def _refused(same: str) -> list[tuple[str, str, str]]:
    """Each table, operation and condition. ``same`` is an equality under which NULL is NULL."""
    erasure = [
        *(f"NEW.{column} {same} OLD.{column}" for column in _KEPT),
        *(f"NEW.{column} IS NULL" for column in _ERASED),
        f"OLD.type <> '{ERASURE}'",
    ]
    return [
        ("audit_entry", "UPDATE", f"NOT ({' AND '.join(erasure)})"),
        ("audit_entry", "DELETE", "TRUE"),
        ("audit_head", "UPDATE", "NEW.seq <> OLD.seq + 1 OR NEW.team_id <> OLD.team_id"),
        ("audit_head", "DELETE", "TRUE"),
    ]


def _postgresql() -> list[str]:
    refuse = "EXECUTE FUNCTION audit_refuse()"
    return [
        "CREATE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        f"RAISE integrity_constraint_violation USING MESSAGE = '{_REFUSAL}'; END $$",
        *(
            f"CREATE TRIGGER {table}_{operation} BEFORE {operation} ON {table} "
            f"FOR EACH ROW WHEN ({condition}) {refuse}"
            for table, operation, condition in _refused("IS NOT DISTINCT FROM")
        ),
        *(
            f"CREATE TRIGGER {table}_TRUNCATE BEFORE TRUNCATE ON {table} {refuse}"
            for table in ("audit_entry", "audit_head")
        ),
    ]


def _sqlite() -> list[str]:
    # INSERT OR REPLACE deletes a row without firing the trigger for DELETE.
    taken = "EXISTS (SELECT 1 FROM audit_entry WHERE team_id = NEW.team_id AND seq = NEW.seq)"
    return [
        f"CREATE TRIGGER {table}_{operation} BEFORE {operation} ON {table} "
        f"WHEN {condition} BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
        for table, operation, condition in [*_refused("IS"), ("audit_entry", "INSERT", taken)]
    ]
