"""The base of each app's first migration."""

from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import ProjectState


class InitialMigration(migrations.Migration):
    """Creates the app's tables as they stand at its end, and then runs its Python steps.

    Django builds every related model anew after each operation. With this many models that took
    most of a first start.
    """

    initial = True

    def apply(
        self,
        project_state: ProjectState,
        schema_editor: BaseDatabaseSchemaEditor,
        collect_sql: bool = False,
    ) -> ProjectState:
        # A state builds no model until its ``apps`` are asked for.
        state = self.mutate_state(ProjectState(project_state.models, project_state.real_apps))
        for model in state.apps.get_app_config(self.app_label).get_models():
            if model._meta.can_migrate(schema_editor.connection):
                schema_editor.create_model(model)
        for operation in self.operations:
            if isinstance(operation, migrations.RunPython) and not collect_sql:
                operation.database_forwards(self.app_label, schema_editor, state, state)
        return state
