"""The tables as a given set of migrations leaves them, which need not be this release's."""

from collections.abc import Collection
from typing import Any

from django.db import connection
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.state import ProjectState
from django.db.models import Model

from signoff.backup.manifest import Columns
from signoff.backup.values import kind_of

Key = tuple[str, str]


class Schema:
    def __init__(self, applied: Collection[Key]) -> None:
        self._loader = MigrationLoader(None)
        graph = self._loader.graph
        in_order = dict.fromkeys(
            key for leaf in graph.leaf_nodes() for key in graph.forwards_plan(leaf)
        )
        migrations: list[Any] = [graph.nodes[key] for key in in_order]
        self._plan: list[Migration] = [m for m in migrations if _covered(m) <= set(applied)]
        known = {key for m in self._plan for key in (_key_of(m), *_covered(m))}
        self.unknown = sorted(".".join(key) for key in set(applied) - known)

    def models(self) -> dict[str, type[Model]]:
        """By the names of their tables."""
        state = ProjectState(real_apps=self._loader.unmigrated_apps)
        for migration in self._plan:
            state = migration.mutate_state(state, preserve=False)
        return _stored_models(state)

    def create(self) -> dict[str, type[Model]]:
        """Unlike ``migrate``, it adds no permissions or content types. A backup has its own."""
        plan = [(migration, False) for migration in self._plan]
        return _stored_models(MigrationExecutor(connection).migrate(None, plan))


def fields_of(model: type[Model]) -> list[Any]:
    return [field for field in model._meta.local_concrete_fields if not field.generated]


def columns_of(model: type[Model]) -> Columns:
    return {field.column: kind_of(field) for field in fields_of(model)}


def _stored_models(state: ProjectState) -> dict[str, type[Model]]:
    models = state.apps.get_models(include_auto_created=True)
    return {m._meta.db_table: m for m in models if m._meta.managed and not m._meta.proxy}


def _covered(migration: Migration) -> set[Key]:
    """A library may squash its migrations. The new one then stands for all that it replaces."""
    return {(app, name) for app, name in migration.replaces} or {_key_of(migration)}


def _key_of(migration: Migration) -> Key:
    return migration.app_label, migration.name
