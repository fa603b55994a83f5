import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import signoff.db.fields
import signoff.ids
import signoff.secrets
from signoff.db.initial_migration import InitialMigration


class Migration(InitialMigration):
    dependencies = [
        ("accounts", "0001_initial"),
        ("agents", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Automation",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=signoff.ids.new_id,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("schedule", "Schedule"), ("trigger", "Trigger")], max_length=16
                    ),
                ),
                ("name", models.CharField(max_length=64)),
                ("declared", models.BooleanField(default=False)),
                ("prompt", signoff.db.fields.CleanTextField()),
                ("profile", models.CharField(blank=True, max_length=64)),
                ("untrusted", signoff.db.fields.OrderedJSONField(default=list)),
                ("by_agent", models.BooleanField(default=False)),
                ("keep_for_seconds", models.PositiveIntegerField(null=True)),
                (
                    "notify",
                    models.CharField(
                        choices=[("always", "After every run"), ("failures", "Only of failures")],
                        default="always",
                        max_length=16,
                    ),
                ),
                ("channels", signoff.db.fields.OrderedJSONField(default=list)),
                ("changed_by", models.CharField(blank=True, max_length=150)),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("pause_reason", signoff.db.fields.CleanTextField(blank=True)),
                ("paused_by_owner", models.BooleanField(default=False)),
                ("paused_by_admin", models.CharField(blank=True, max_length=150)),
                ("failures_in_a_row", models.PositiveIntegerField(default=0)),
                ("unread", models.PositiveIntegerField(default=0)),
                ("cron", models.CharField(blank=True, max_length=200)),
                ("at", models.CharField(blank=True, max_length=64)),
                ("time_zone", models.CharField(blank=True, max_length=64)),
                ("due_at", models.DateTimeField(null=True)),
                (
                    "signature",
                    models.CharField(
                        blank=True,
                        choices=[("standard", "Standard Webhooks"), ("github", "GitHub")],
                        max_length=16,
                    ),
                ),
                ("secret", signoff.secrets.EncryptedTextField(blank=True)),
                ("secret_env", models.CharField(blank=True, max_length=128)),
                ("old_secret", signoff.secrets.EncryptedTextField(blank=True)),
                ("old_secret_until", models.DateTimeField(null=True)),
                ("refusal", signoff.db.fields.CleanTextField(blank=True)),
                ("refused_at", models.DateTimeField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="agents.agent",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="automations",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="accounts.team"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            ("tick", "Tick"),
                            ("catch_up", "Catch Up"),
                            ("manual", "Manual"),
                            ("delivery", "Delivery"),
                        ],
                        max_length=16,
                    ),
                ),
                ("tick", models.DateTimeField(null=True)),
                ("delivery_id", models.CharField(blank=True, max_length=200)),
                ("digest", models.CharField(blank=True, max_length=64)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                            ("skipped", "Skipped"),
                        ],
                        default="running",
                        max_length=16,
                    ),
                ),
                ("note", signoff.db.fields.CleanTextField(blank=True)),
                ("session_id", models.UUIDField(null=True)),
                ("turn_id", models.UUIDField(null=True, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "automation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="automation.automation",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="automation",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["due_at"],
                name="schedule_due",
            ),
        ),
        migrations.AddConstraint(
            model_name="automation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("declared", True)),
                fields=("team", "kind", "name"),
                name="declared_automation_name_unique",
            ),
        ),
        migrations.AddConstraint(
            model_name="automation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("declared", False)),
                fields=("team", "owner", "kind", "name"),
                name="own_automation_name_unique",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["automation", "id"], name="run_in_order"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("status", "running")), fields=["automation"], name="run_open"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("digest", "")), fields=["ended_at"], name="run_to_forget"
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                fields=("automation", "tick"), name="one_run_per_tick"
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("delivery_id", ""), _negated=True),
                fields=("automation", "delivery_id"),
                name="one_run_per_delivery",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("digest", ""), _negated=True),
                fields=("automation", "digest"),
                name="one_run_per_body",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("status", "running"), models.Q(("cause", "delivery"), _negated=True)
                ),
                fields=("automation",),
                name="scheduled_runs_do_not_overlap",
            ),
        ),
    ]
