import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import signoff.db.fields
import signoff.ids
from signoff.db.initial_migration import InitialMigration


class Migration(InitialMigration):
    dependencies = [
        ("agents", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Goal",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
                ("objective", signoff.db.fields.CleanTextField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("paused", "Paused"),
                            ("achieved", "Achieved"),
                        ],
                        default="active",
                        max_length=16,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("requested", "Requested"),
                            ("budget_spent", "Budget Spent"),
                            ("cancelled", "Cancelled"),
                            ("refused", "Refused"),
                            ("unfinished_turns", "Unfinished Turns"),
                            ("blocked", "Blocked"),
                            ("same_gaps", "Same Gaps"),
                            ("checks_failed", "Checks Failed"),
                            ("stalled", "Stalled"),
                            ("turn_limit", "Turn Limit"),
                            ("cannot_run", "Cannot Run"),
                            ("no_access", "No Access"),
                            ("planning", "Planning"),
                            ("rewound", "Rewound"),
                        ],
                        max_length=16,
                    ),
                ),
                ("detail", signoff.db.fields.CleanTextField(blank=True)),
                ("token_budget", models.PositiveBigIntegerField(null=True)),
                ("tokens", models.PositiveBigIntegerField(default=0)),
                (
                    "cost",
                    models.DecimalField(decimal_places=10, default=0, max_digits=20, null=True),
                ),
                ("turns", models.PositiveIntegerField(default=0)),
                ("checks", models.PositiveIntegerField(default=0)),
                ("findings", signoff.db.fields.CleanTextField(blank=True)),
                ("gaps", signoff.db.fields.OrderedJSONField(default=list)),
                ("achieved_in", models.UUIDField(null=True)),
                ("turns_in_a_row", models.PositiveIntegerField(default=0)),
                ("unfinished_turns", models.PositiveSmallIntegerField(default=0)),
                ("idle_turns", models.PositiveSmallIntegerField(default=0)),
                ("blocked_claims", models.PositiveSmallIntegerField(default=0)),
                ("failed_checks", models.PositiveSmallIntegerField(default=0)),
                ("gap_digests", signoff.db.fields.OrderedJSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "actor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "session",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents.session",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("status", "paused"), models.Q(("reason", ""), _negated=True)),
                            models.Q(models.Q(("status", "paused"), _negated=True), ("reason", "")),
                            _connector="OR",
                        ),
                        name="goal_pauses_with_reason",
                    )
                ],
            },
        ),
    ]
