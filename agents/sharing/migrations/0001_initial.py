import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import signoff.ids
from signoff.db.initial_migration import InitialMigration


class Migration(InitialMigration):
    dependencies = [
        ("accounts", "0001_initial"),
        ("agents", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Share",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
                (
                    "access",
                    models.CharField(
                        choices=[("read", "Can read"), ("take_part", "Can take part")],
                        max_length=16,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "member",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.member",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shares",
                        to="agents.session",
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
            ],
            options={
                "indexes": [
                    models.Index(fields=["team", "member", "session"], name="share_by_reader")
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("session", "member"), name="share_once"),
                    models.UniqueConstraint(
                        condition=models.Q(("member", None)),
                        fields=("session",),
                        name="team_share_once",
                    ),
                ],
            },
        ),
    ]
