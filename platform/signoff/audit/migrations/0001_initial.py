from django.db import migrations, models

from signoff.audit.guards import create_guards
from signoff.db.initial_migration import InitialMigration


class Migration(InitialMigration):
    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Head",
            fields=[
                ("team_id", models.UUIDField(primary_key=True, serialize=False)),
                ("seq", models.BigIntegerField()),
                ("hash", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "team_id",
                        "seq",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("team_id", models.UUIDField()),
                ("seq", models.BigIntegerField()),
                ("at", models.DateTimeField()),
                ("type", models.CharField(max_length=64)),
                ("subject", models.UUIDField(null=True)),
                ("digest", models.CharField(max_length=64)),
                ("hash", models.CharField(max_length=64)),
                ("salt", models.UUIDField(null=True)),
                ("actor_id", models.UUIDField(null=True)),
                ("actor_name", models.TextField(null=True)),
                ("content", models.TextField(null=True)),
            ],
            options={
                "indexes": [models.Index(fields=["subject"], name="audit_entry_subject")],
            },
        ),
        migrations.RunPython(create_guards),
    ]
