import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

from signoff.db.initial_migration import InitialMigration


class Migration(InitialMigration):
    dependencies = [
        ("accounts", "0001_initial"),
        ("agents", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("path", models.TextField()),
                ("before", models.CharField(max_length=128)),
                ("after", models.CharField(max_length=128)),
                ("content", models.BinaryField(null=True)),
                ("weight", models.PositiveIntegerField(default=0)),
                ("new_folders", models.PositiveSmallIntegerField(default=0)),
                ("restored", models.BooleanField(default=False)),
                (
                    "call",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents.call",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("weight__gt", 0)),
                        fields=["user", "team", "id", "weight"],
                        name="checkpoint_by_age",
                    )
                ],
            },
        ),
    ]
