import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import signoff.db.fields
import signoff.ids
from signoff.db.initial_migration import InitialMigration


class Migration(InitialMigration):
    dependencies = [
        ("agents", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Exchange",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
                ("turn_id", models.UUIDField()),
                ("after_seq", models.PositiveIntegerField()),
                ("accepted_seq", models.PositiveIntegerField()),
                ("structured", models.BooleanField()),
                ("body_digest", models.CharField(db_index=True, max_length=64)),
                ("request_digest", models.CharField(max_length=64)),
                ("reply", signoff.db.fields.OrderedJSONField(null=True)),
                ("reply_digest", models.CharField(blank=True, db_index=True, max_length=64)),
                ("reply_seq", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="exchanges",
                        to="agents.session",
                    ),
                ),
            ],
        ),
    ]
