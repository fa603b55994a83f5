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
        ("agents", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Budget",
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
                ("name", models.CharField(max_length=64)),
                (
                    "per",
                    models.CharField(
                        choices=[("turn", "Turn"), ("day", "Day"), ("month", "Month")], max_length=8
                    ),
                ),
                ("user", models.CharField(blank=True, max_length=150)),
                ("agent", models.CharField(blank=True, max_length=64)),
                ("tokens", models.PositiveBigIntegerField(null=True)),
                ("cost", models.DecimalField(decimal_places=6, max_digits=14, null=True)),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="accounts.team"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BudgetWarning",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
                ("key", models.CharField(max_length=64)),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="agents.session",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Grant",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
                ("expires_at", models.DateTimeField(null=True)),
                ("agent", models.CharField(max_length=64)),
                ("tool", signoff.db.fields.CleanTextField()),
                ("fingerprint", models.CharField(max_length=64)),
                ("offer", signoff.db.fields.OrderedJSONField()),
                ("arguments", signoff.db.fields.OrderedJSONField()),
                ("rules", signoff.db.fields.OrderedJSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("revoked_at", models.DateTimeField(null=True)),
                (
                    "granted_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to="agents.session",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="accounts.team"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pause",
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
                ("name", models.CharField(max_length=64)),
                ("paused", models.BooleanField(default=True)),
                ("reason", signoff.db.fields.CleanTextField(blank=True)),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="accounts.team"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Profile",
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
                ("name", models.CharField(max_length=64)),
                ("description", signoff.db.fields.CleanTextField(blank=True)),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="accounts.team"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Request",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("approval", "Approval"),
                            ("question", "Question"),
                            ("unknown", "Unknown"),
                            ("top_up", "Top Up"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("answered", "Answered"),
                            ("acknowledged", "Acknowledged"),
                            ("expired", "Expired"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("agent_path", signoff.db.fields.OrderedJSONField()),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("web", "Web"),
                            ("api", "API"),
                            ("schedule", "Schedule"),
                            ("trigger", "Trigger"),
                        ],
                        default="web",
                        max_length=16,
                    ),
                ),
                ("label", signoff.db.fields.CleanTextField(blank=True)),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("user", "User"),
                            ("shell", "Shell"),
                            ("task", "Task"),
                            ("schedule", "Schedule"),
                            ("trigger", "Trigger"),
                            ("goal", "Goal"),
                            ("import", "Import"),
                        ],
                        default="user",
                        max_length=16,
                    ),
                ),
                ("asked_for", signoff.db.fields.CleanTextField(blank=True)),
                ("reason", signoff.db.fields.CleanTextField(blank=True)),
                ("untrusted", signoff.db.fields.OrderedJSONField(default=list)),
                ("digest", models.CharField(blank=True, max_length=80)),
                ("rules", signoff.db.fields.OrderedJSONField(default=list)),
                ("demands", signoff.db.fields.OrderedJSONField(default=list)),
                ("offers", signoff.db.fields.OrderedJSONField(default=list)),
                ("fingerprint", models.CharField(blank=True, max_length=64)),
                ("budget", signoff.db.fields.OrderedJSONField(null=True)),
                ("preview", signoff.db.fields.CleanTextField(blank=True)),
                ("tool_description", signoff.db.fields.CleanTextField(blank=True)),
                ("question", signoff.db.fields.OrderedJSONField(null=True)),
                (
                    "finding",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("took_effect", "Took Effect"),
                            ("no_effect", "No Effect"),
                            ("unclear", "Unclear"),
                        ],
                        max_length=16,
                    ),
                ),
                ("response", signoff.db.fields.CleanTextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField(null=True)),
                ("remind_every_seconds", models.PositiveIntegerField(null=True)),
                ("remind_at", models.DateTimeField(null=True)),
                ("reminders", models.PositiveSmallIntegerField(default=0)),
                ("due_at", models.DateTimeField(null=True)),
                (
                    "after_unknown",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="agents.call",
                    ),
                ),
                (
                    "call",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="requests",
                        to="agents.call",
                    ),
                ),
                (
                    "frame",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="requests",
                        to="agents.frame",
                    ),
                ),
                (
                    "requester",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="requests",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "runner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="requests",
                        to="agents.runner",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="requests",
                        to="agents.session",
                    ),
                ),
                (
                    "settled_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="accounts.team",
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="requests",
                        to="agents.turn",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Audience",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "request",
                        "key",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("key", models.CharField(max_length=160)),
                (
                    "request",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="audience",
                        to="approvals.request",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Requirement",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
                ("group", models.CharField(blank=True, max_length=64)),
                ("users", signoff.db.fields.OrderedJSONField(default=list)),
                ("count", models.PositiveSmallIntegerField(default=1)),
                ("exclude_requester", models.BooleanField(default=False)),
                ("escalate_to", models.CharField(blank=True, max_length=64)),
                ("escalate_at", models.DateTimeField(null=True)),
                ("escalated", models.BooleanField(default=False)),
                (
                    "request",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="requirements",
                        to="approvals.request",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Rule",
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
                ("name", models.CharField(max_length=64)),
                ("tool", models.CharField(max_length=128)),
                ("agent", models.CharField(blank=True, max_length=64)),
                ("groups", signoff.db.fields.OrderedJSONField(default=list)),
                ("origin", signoff.db.fields.OrderedJSONField(default=list)),
                ("path", signoff.db.fields.OrderedJSONField(default=list)),
                ("command", signoff.db.fields.OrderedJSONField(default=list)),
                ("profile", models.CharField(blank=True, max_length=64)),
                ("after_untrusted", models.BooleanField(default=False)),
                ("when", signoff.db.fields.CleanTextField(blank=True)),
                (
                    "effect",
                    models.CharField(
                        choices=[("allow", "Allow"), ("ask", "Ask"), ("deny", "Deny")], max_length=8
                    ),
                ),
                ("approver_group", models.CharField(blank=True, max_length=64)),
                ("approver_users", signoff.db.fields.OrderedJSONField(default=list)),
                ("approver_count", models.PositiveSmallIntegerField(default=1)),
                ("exclude_requester", models.BooleanField(default=False)),
                ("remind_every_seconds", models.PositiveIntegerField(null=True)),
                ("escalate_after_seconds", models.PositiveIntegerField(null=True)),
                ("escalate_to", models.CharField(blank=True, max_length=64)),
                ("expires_after_seconds", models.PositiveIntegerField(null=True)),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="accounts.team"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Spend",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "team",
                        "account",
                        "day",
                        "agent",
                        "model",
                        "cache_miss",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("account", models.CharField(max_length=160)),
                ("day", models.DateField()),
                ("agent", models.CharField(blank=True, max_length=64)),
                ("model", models.CharField(blank=True, max_length=64)),
                ("cache_miss", models.CharField(blank=True, max_length=16)),
                ("model_calls", models.PositiveIntegerField(default=0)),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                ("cached_tokens", models.PositiveBigIntegerField(default=0)),
                ("unreported", models.PositiveIntegerField(default=0)),
                ("tokens", models.PositiveBigIntegerField()),
                ("nanodollars", models.PositiveBigIntegerField()),
                ("unpriced", models.PositiveIntegerField()),
                (
                    "team",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="accounts.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TopUp",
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
                ("account", models.CharField(max_length=160)),
                ("period", models.CharField(blank=True, max_length=10)),
                ("tokens", models.PositiveBigIntegerField(default=0)),
                ("cost", models.DecimalField(decimal_places=6, default=0, max_digits=14)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "budget",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="top_ups",
                        to="approvals.budget",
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Vote",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
                (
                    "decision",
                    models.CharField(
                        choices=[("approve", "Approve"), ("reject", "Reject")], max_length=8
                    ),
                ),
                ("digest", models.CharField(max_length=80)),
                ("note", signoff.db.fields.CleanTextField(blank=True)),
                ("counts_for", signoff.db.fields.OrderedJSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "request",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="votes",
                        to="approvals.request",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Wait",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("day", models.DateField()),
                ("user", models.CharField(max_length=150)),
                ("agent", models.CharField(max_length=64)),
                ("tool", signoff.db.fields.CleanTextField()),
                ("rule", signoff.db.fields.CleanTextField(blank=True)),
                ("outcome", models.CharField(max_length=16)),
                ("milliseconds", models.PositiveBigIntegerField()),
                (
                    "team",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="accounts.team",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="budget",
            constraint=models.UniqueConstraint(fields=("team", "name"), name="budget_name_unique"),
        ),
        migrations.AddConstraint(
            model_name="budget",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("tokens__isnull", False), ("cost__isnull", False), _connector="OR"
                ),
                name="budget_limits_something",
            ),
        ),
        migrations.AddConstraint(
            model_name="budgetwarning",
            constraint=models.UniqueConstraint(fields=("session", "key"), name="warned_once"),
        ),
        migrations.AddIndex(
            model_name="grant",
            index=models.Index(fields=["user", "fingerprint"], name="grant_lookup"),
        ),
        migrations.AddConstraint(
            model_name="grant",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("expires_at__isnull", False), ("session__isnull", True)),
                    models.Q(("expires_at__isnull", True), ("session__isnull", False)),
                    _connector="OR",
                ),
                name="grant_has_one_end",
            ),
        ),
        migrations.AddConstraint(
            model_name="pause",
            constraint=models.UniqueConstraint(fields=("team", "name"), name="pause_name_unique"),
        ),
        migrations.AddConstraint(
            model_name="profile",
            constraint=models.UniqueConstraint(fields=("team", "name"), name="profile_name_unique"),
        ),
        migrations.AddIndex(
            model_name="request",
            index=models.Index(fields=["team", "status", "id"], name="request_inbox"),
        ),
        migrations.AddIndex(
            model_name="request",
            index=models.Index(fields=["team", "updated_at"], name="request_latest"),
        ),
        migrations.AddConstraint(
            model_name="request",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "pending")),
                fields=("call",),
                name="one_pending_request",
            ),
        ),
        migrations.AddConstraint(
            model_name="request",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("call__isnull", True), ("kind", "top_up")),
                    models.Q(models.Q(("kind", "top_up"), _negated=True), ("call__isnull", False)),
                    _connector="OR",
                ),
                name="request_has_call",
            ),
        ),
        migrations.AddConstraint(
            model_name="rule",
            constraint=models.UniqueConstraint(fields=("team", "name"), name="rule_name_unique"),
        ),
        migrations.AddIndex(
            model_name="spend",
            index=models.Index(
                condition=models.Q(("model", ""), _negated=True),
                fields=["team", "day"],
                name="spend_items",
            ),
        ),
        migrations.AddConstraint(
            model_name="vote",
            constraint=models.UniqueConstraint(
                fields=("request", "user", "digest"), name="one_vote_each"
            ),
        ),
        migrations.AddIndex(
            model_name="wait",
            index=models.Index(fields=["team", "day"], name="wait_by_day"),
        ),
    ]
