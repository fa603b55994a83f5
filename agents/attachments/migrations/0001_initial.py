import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import signoff.db.fields
import signoff.ids
from signoff.db.initial_migration import InitialMigration


class Migration(InitialMigration):
    dependencies = [
        ("accounts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Attachment",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
                ("name", signoff.db.fields.CleanTextField()),
                ("size", models.PositiveBigIntegerField()),
                ("path", signoff.db.fields.CleanTextField(blank=True)),
                ("digest", models.CharField(db_index=True, max_length=64)),
                ("in_use", models.BooleanField(default=True)),
                ("image", models.BinaryField(null=True)),
                ("image_size", models.PositiveIntegerField(default=0)),
                ("media_type", models.CharField(max_length=128)),
                ("width", models.PositiveIntegerField(null=True)),
                ("height", models.PositiveIntegerField(null=True)),
                ("notice", signoff.db.fields.CleanTextField(blank=True)),
                ("description", signoff.db.fields.CleanTextField(blank=True)),
                ("kept_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="accounts.team"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["owner", "team", "kept_at", "image_size"],
                        name="attachments_owner_i_4f2ebb_idx",
                    )
                ],
            },
        ),
    ]
