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
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Call",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
                ("index", models.PositiveSmallIntegerField()),
                ("provider_id", signoff.db.fields.CleanTextField(blank=True)),
                ("tool", signoff.db.fields.CleanTextField()),
                ("arguments", signoff.db.fields.OrderedJSONField()),
                ("asked_arguments", signoff.db.fields.OrderedJSONField(null=True)),
                ("edited_by", signoff.db.fields.OrderedJSONField(default=list)),
                ("ruling", signoff.db.fields.OrderedJSONField(null=True)),
                ("advice", signoff.db.fields.OrderedJSONField(null=True)),
                ("changes", models.BooleanField(default=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("awaiting_approval", "Awaiting Approval"),
                            ("running", "Running"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("rejected", "Rejected"),
                            ("denied", "Denied"),
                            ("cancelled", "Cancelled"),
                            ("unknown", "Unknown"),
                        ],
                        default="pending",
                        max_length=24,
                    ),
                ),
                ("deferred", models.BooleanField(default=False)),
                ("expires_at", models.DateTimeField(null=True)),
                ("repeatable", models.BooleanField(default=False)),
                ("untrusted", models.BooleanField(default=False)),
                ("pinned", models.BooleanField(default=False)),
                ("interrupted", models.BooleanField(default=False)),
                ("basis", models.CharField(blank=True, max_length=128)),
                ("carries_on", models.UUIDField(null=True)),
                ("copy_of", models.UUIDField(null=True)),
                ("retry_of", models.UUIDField(null=True)),
                ("rewound", models.BooleanField(default=False)),
                ("output", signoff.db.fields.OrderedJSONField(null=True)),
                ("result", signoff.db.fields.CleanTextField(blank=True)),
                ("attachments", signoff.db.fields.OrderedJSONField(default=list)),
                ("started_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Runner",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("lease", models.PositiveIntegerField(default=0)),
                ("holder", models.CharField(blank=True, max_length=128)),
                ("lease_expires_at", models.DateTimeField(null=True)),
                ("wakes", models.PositiveIntegerField(default=0)),
                ("due_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Agent",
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
                ("temperature", models.FloatField(null=True)),
                ("max_output_tokens", models.PositiveIntegerField(null=True)),
                ("reasoning_effort", models.CharField(blank=True, max_length=16)),
                ("name", models.CharField(max_length=64)),
                ("description", signoff.db.fields.CleanTextField(blank=True)),
                ("lock_model", models.BooleanField(default=False)),
                ("instructions", signoff.db.fields.CleanTextField(blank=True)),
                ("reminder", signoff.db.fields.CleanTextField(blank=True)),
                ("tools", signoff.db.fields.OrderedJSONField(default=list)),
                ("subagents", signoff.db.fields.OrderedJSONField(default=list)),
                ("network", models.BooleanField(default=False)),
                ("web_search", models.BooleanField(default=False)),
                ("required_tool", models.CharField(blank=True, max_length=64)),
                ("max_rounds", models.PositiveIntegerField(null=True)),
                ("deadline_seconds", models.PositiveIntegerField(default=3600)),
                ("retired", models.BooleanField(default=False)),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="accounts.team"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Frame",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
                ("agent_path", signoff.db.fields.OrderedJSONField()),
                ("depth", models.PositiveSmallIntegerField(default=0)),
                ("title", signoff.db.fields.CleanTextField(blank=True)),
                (
                    "status",
                    models.CharField(
                        choices=[("idle", "Idle"), ("running", "Running"), ("ended", "Ended")],
                        default="idle",
                        max_length=16,
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("completed", "Completed"),
                            ("refused", "Refused"),
                            ("truncated", "Truncated"),
                            ("cancelled", "Cancelled"),
                            ("max_rounds", "Max Rounds"),
                            ("looping", "Looping"),
                            ("timed_out", "Timed Out"),
                            ("failed", "Failed"),
                        ],
                        max_length=16,
                    ),
                ),
                ("ready", models.BooleanField(default=False)),
                ("waits_until", models.DateTimeField(null=True)),
                ("hold", signoff.db.fields.OrderedJSONField(null=True)),
                ("awaits_caller", models.BooleanField(default=False)),
                ("crashes", models.PositiveSmallIntegerField(default=0)),
                ("draft", signoff.db.fields.OrderedJSONField(null=True)),
                ("todos", signoff.db.fields.OrderedJSONField(default=list)),
                ("loaded_tools", signoff.db.fields.OrderedJSONField(default=list)),
                ("runs_command", models.BooleanField(default=False)),
                ("checks_goal", models.BooleanField(default=False)),
                ("trimmed_before", models.PositiveIntegerField(default=0)),
                ("gaps", signoff.db.fields.OrderedJSONField(default=list)),
                ("just_rewound", models.BooleanField(default=False)),
                ("compaction_requested", models.BooleanField(default=False)),
                ("compacting", models.CharField(blank=True, max_length=16)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, to="agents.agent"
                    ),
                ),
                (
                    "call",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="child",
                        to="agents.call",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="children",
                        to="agents.frame",
                    ),
                ),
                (
                    "runner",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="frames",
                        to="agents.runner",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="call",
            name="frame",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="calls", to="agents.frame"
            ),
        ),
        migrations.CreateModel(
            name="LanguageModel",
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
                ("temperature", models.FloatField(null=True)),
                ("max_output_tokens", models.PositiveIntegerField(null=True)),
                ("reasoning_effort", models.CharField(blank=True, max_length=16)),
                ("name", models.CharField(max_length=64)),
                (
                    "api",
                    models.CharField(
                        choices=[
                            ("openai-chat", "openai-chat"),
                            ("openai-responses", "openai-responses"),
                            ("anthropic", "anthropic"),
                            ("demo", "demo"),
                        ],
                        max_length=32,
                    ),
                ),
                ("base_url", signoff.db.fields.CleanTextField(blank=True)),
                ("model", signoff.db.fields.CleanTextField()),
                ("api_key", signoff.secrets.EncryptedTextField(blank=True)),
                ("api_key_env", models.CharField(blank=True, max_length=128)),
                ("allow_private", models.BooleanField(default=False)),
                ("context_window", models.PositiveIntegerField(default=128000)),
                ("fallbacks", signoff.db.fields.OrderedJSONField(default=list)),
                ("replay_reasoning", models.BooleanField(default=False)),
                ("strict_roles", models.BooleanField(default=False)),
                ("native_schema", models.BooleanField(default=False)),
                ("vision", models.BooleanField(default=True)),
                ("input_price", models.DecimalField(decimal_places=6, max_digits=14, null=True)),
                ("output_price", models.DecimalField(decimal_places=6, max_digits=14, null=True)),
                ("cached_price", models.DecimalField(decimal_places=6, max_digits=14, null=True)),
                ("first_token_timeout_seconds", models.PositiveIntegerField(default=300)),
                ("progress_timeout_seconds", models.PositiveIntegerField(default=120)),
                ("timeout_seconds", models.PositiveIntegerField(default=1800)),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="accounts.team"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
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
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="accounts.team"
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents.languagemodel",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="agent",
            name="model",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="agents",
                to="agents.languagemodel",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="summary_model",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="agents.languagemodel",
            ),
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
                ("position", models.PositiveIntegerField()),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("user", "User"),
                            ("assistant", "Assistant"),
                            ("task", "Task"),
                            ("note", "Note"),
                        ],
                        max_length=16,
                    ),
                ),
                ("kind", models.CharField(blank=True, max_length=32)),
                ("text", signoff.db.fields.CleanTextField(blank=True)),
                ("layout", signoff.db.fields.OrderedJSONField(null=True)),
                ("rewound", models.BooleanField(default=False)),
                ("attachments", signoff.db.fields.OrderedJSONField(null=True)),
                ("pinned", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "frame",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="agents.frame",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="call",
            name="message",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="calls",
                to="agents.message",
            ),
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
                ("title", signoff.db.fields.CleanTextField(blank=True)),
                ("wants_title", models.BooleanField(default=False)),
                ("model", models.CharField(blank=True, max_length=64)),
                ("unattended", models.BooleanField(default=False)),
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
                ("formatting", signoff.db.fields.CleanTextField(blank=True)),
                ("expires_at", models.DateTimeField(null=True)),
                ("deleted", models.BooleanField(default=False)),
                ("profile", models.CharField(blank=True, max_length=64)),
                ("planning", models.BooleanField(default=False)),
                ("plan", signoff.db.fields.OrderedJSONField(null=True)),
                ("untrusted", signoff.db.fields.OrderedJSONField(default=list)),
                ("scratchpad", signoff.db.fields.OrderedJSONField(default=dict)),
                ("goal_id", models.UUIDField(null=True)),
                ("fork", signoff.db.fields.OrderedJSONField(null=True)),
                ("last_seq", models.PositiveIntegerField(default=0)),
                ("version", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_message_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, to="agents.agent"
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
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
        migrations.AddField(
            model_name="runner",
            name="session",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="runners",
                to="agents.session",
            ),
        ),
        migrations.AddField(
            model_name="frame",
            name="session",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="frames",
                to="agents.session",
            ),
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "session",
                        "seq",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("seq", models.PositiveIntegerField()),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("session.updated", "Session Updated"),
                            ("session.rewound", "Session Rewound"),
                            ("turn.queued", "Turn Queued"),
                            ("turn.started", "Turn Started"),
                            ("turn.waiting", "Turn Waiting"),
                            ("turn.resumed", "Turn Resumed"),
                            ("turn.ended", "Turn Ended"),
                            ("message.queued", "Message Queued"),
                            ("message.withdrawn", "Message Withdrawn"),
                            ("message.added", "Message Added"),
                            ("frame.started", "Frame Started"),
                            ("frame.held", "Frame Held"),
                            ("frame.resumed", "Frame Resumed"),
                            ("frame.ended", "Frame Ended"),
                            ("call.requested", "Call Requested"),
                            ("call.started", "Call Started"),
                            ("call.handed_over", "Call Handed Over"),
                            ("call.retrying", "Call Retrying"),
                            ("call.ended", "Call Ended"),
                            ("approval.requested", "Approval Requested"),
                            ("approval.voted", "Approval Voted"),
                            ("approval.edited", "Approval Edited"),
                            ("approval.reminded", "Approval Reminded"),
                            ("approval.escalated", "Approval Escalated"),
                            ("approval.resolved", "Approval Resolved"),
                            ("question.asked", "Question Asked"),
                            ("question.answered", "Question Answered"),
                            ("question.closed", "Question Closed"),
                            ("unknown.reported", "Unknown Reported"),
                            ("unknown.acknowledged", "Unknown Acknowledged"),
                            ("top_up.requested", "Top Up Requested"),
                            ("top_up.resolved", "Top Up Resolved"),
                            ("task.started", "Task Started"),
                            ("task.ended", "Task Ended"),
                            ("todos.updated", "Todos Updated"),
                            ("scratchpad.updated", "Scratchpad Updated"),
                            ("plan.updated", "Plan Updated"),
                            ("goal.set", "Goal Set"),
                            ("goal.continued", "Goal Continued"),
                            ("goal.spent", "Goal Spent"),
                            ("goal.checked", "Goal Checked"),
                            ("goal.paused", "Goal Paused"),
                            ("goal.resumed", "Goal Resumed"),
                            ("goal.achieved", "Goal Achieved"),
                            ("goal.cleared", "Goal Cleared"),
                            ("compaction.started", "Compaction Started"),
                            ("compaction.ended", "Compaction Ended"),
                            ("model.retrying", "Model Retrying"),
                            ("notice", "Notice"),
                        ],
                        max_length=32,
                    ),
                ),
                ("turn_id", models.UUIDField(null=True)),
                ("frame_id", models.UUIDField(null=True)),
                ("at", models.DateTimeField()),
                ("subject_id", models.UUIDField(null=True)),
                ("data", signoff.db.fields.OrderedJSONField(null=True)),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="agents.session",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Summary",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
                ("covers", models.PositiveIntegerField()),
                ("kept", signoff.db.fields.OrderedJSONField(default=list)),
                ("text", signoff.db.fields.CleanTextField()),
                ("prepared_for", signoff.db.fields.CleanTextField()),
                ("rewound", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("applied_at", models.DateTimeField(null=True)),
                (
                    "frame",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="summaries",
                        to="agents.frame",
                    ),
                ),
                (
                    "previous",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents.summary",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="frame",
            name="summary",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="agents.summary",
            ),
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
                ("title", signoff.db.fields.CleanTextField()),
                (
                    "status",
                    models.CharField(
                        choices=[("running", "Running"), ("ended", "Ended")],
                        default="running",
                        max_length=16,
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("completed", "Completed"),
                            ("refused", "Refused"),
                            ("truncated", "Truncated"),
                            ("cancelled", "Cancelled"),
                            ("max_rounds", "Max Rounds"),
                            ("looping", "Looping"),
                            ("timed_out", "Timed Out"),
                            ("failed", "Failed"),
                        ],
                        max_length=16,
                    ),
                ),
                ("result", signoff.db.fields.CleanTextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="agents.session",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="message",
            name="task",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="agents.task",
            ),
        ),
        migrations.CreateModel(
            name="Turn",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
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
                ("chain", models.PositiveSmallIntegerField(default=0)),
                ("continues", models.UUIDField(null=True)),
                ("goal_id", models.UUIDField(null=True)),
                ("doubts", signoff.db.fields.OrderedJSONField(null=True)),
                ("copy_of", models.UUIDField(null=True)),
                ("rewound", models.BooleanField(default=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("ended", "Ended"),
                        ],
                        default="queued",
                        max_length=16,
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("completed", "Completed"),
                            ("refused", "Refused"),
                            ("truncated", "Truncated"),
                            ("cancelled", "Cancelled"),
                            ("max_rounds", "Max Rounds"),
                            ("looping", "Looping"),
                            ("timed_out", "Timed Out"),
                            ("failed", "Failed"),
                        ],
                        max_length=16,
                    ),
                ),
                ("output", signoff.db.fields.CleanTextField(blank=True)),
                ("output_schema", signoff.db.fields.OrderedJSONField(null=True)),
                ("context", signoff.db.fields.CleanTextField(blank=True)),
                ("caller_tools", signoff.db.fields.OrderedJSONField(null=True)),
                ("waiting_for", signoff.db.fields.OrderedJSONField(null=True)),
                ("structured_output", signoff.db.fields.OrderedJSONField(null=True)),
                ("error", signoff.db.fields.OrderedJSONField(null=True)),
                ("deadline_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "actor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="turns",
                        to="agents.session",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="task",
            name="turn",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="tasks", to="agents.turn"
            ),
        ),
        migrations.CreateModel(
            name="ModelCall",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
                ("frame_id", models.UUIDField()),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("round", "Round"),
                            ("summary", "Summary"),
                            ("tool", "Tool"),
                            ("description", "Description"),
                            ("title", "Title"),
                        ],
                        default="round",
                        max_length=16,
                    ),
                ),
                ("model", models.CharField(max_length=64)),
                ("input_tokens", models.PositiveBigIntegerField(null=True)),
                ("output_tokens", models.PositiveBigIntegerField(null=True)),
                ("cached_tokens", models.PositiveBigIntegerField(null=True)),
                ("searches", models.PositiveIntegerField(default=0)),
                ("cost", models.DecimalField(decimal_places=10, max_digits=20, null=True)),
                ("first_token_ms", models.PositiveIntegerField(null=True)),
                ("duration_ms", models.PositiveIntegerField(null=True)),
                ("error", models.CharField(blank=True, max_length=32)),
                ("billable", models.BooleanField(default=True)),
                ("estimated_tokens", models.PositiveIntegerField(default=0)),
                ("shape", models.CharField(blank=True, max_length=64)),
                ("cache_miss", models.CharField(blank=True, max_length=16)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="model_calls",
                        to="agents.session",
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="model_calls",
                        to="agents.turn",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="message",
            name="turn",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="messages",
                to="agents.turn",
            ),
        ),
        migrations.CreateModel(
            name="Mail",
            fields=[
                (
                    "id",
                    models.UUIDField(default=signoff.ids.new_id, primary_key=True, serialize=False),
                ),
                ("kind", models.CharField(blank=True, max_length=32)),
                ("text", signoff.db.fields.CleanTextField()),
                ("attachments", signoff.db.fields.OrderedJSONField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "actor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mailbox",
                        to="agents.session",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, to="agents.task"
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mailbox",
                        to="agents.turn",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="frame",
            name="turn",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="frames",
                to="agents.turn",
            ),
        ),
        migrations.AddField(
            model_name="call",
            name="turn",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="calls", to="agents.turn"
            ),
        ),
        migrations.CreateModel(
            name="HttpTool",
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
                ("url", signoff.db.fields.CleanTextField()),
                ("allow_private", models.BooleanField(default=False)),
                ("bearer_token", signoff.secrets.EncryptedTextField(blank=True)),
                ("bearer_token_env", models.CharField(blank=True, max_length=128)),
                ("parameters", signoff.db.fields.OrderedJSONField()),
                ("repeatable", models.BooleanField(default=False)),
                ("parallel", models.BooleanField(default=False)),
                ("read_only", models.BooleanField(default=False)),
                ("untrusted", models.BooleanField(default=False)),
                ("timeout_seconds", models.PositiveIntegerField(default=120)),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="accounts.team"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("team", "name"), name="tool_name_unique")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="languagemodel",
            constraint=models.UniqueConstraint(fields=("team", "name"), name="model_name_unique"),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(fields=("team", "name"), name="job_name_unique"),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(fields=("team", "name"), name="agent_name_unique"),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)),
                fields=["expires_at"],
                name="session_expires",
            ),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(
                condition=models.Q(("deleted", True)), fields=["id"], name="session_deleted"
            ),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(
                fields=["owner", "team", "last_message_at", "id"], name="session_latest"
            ),
        ),
        migrations.AddIndex(
            model_name="runner",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="runner_due"
            ),
        ),
        migrations.AddIndex(
            model_name="runner",
            index=models.Index(
                condition=models.Q(("lease_expires_at__isnull", False)),
                fields=["lease_expires_at"],
                name="runner_held",
            ),
        ),
        migrations.AddConstraint(
            model_name="runner",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("holder", ""), ("lease_expires_at__isnull", True)),
                    models.Q(
                        models.Q(("holder", ""), _negated=True), ("lease_expires_at__isnull", False)
                    ),
                    _connector="OR",
                ),
                name="runner_lease_has_holder",
            ),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(fields=["session", "id"], name="turn_in_order"),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(fields=["session", "status"], name="turn_by_status"),
        ),
        migrations.AddConstraint(
            model_name="turn",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ["running", "waiting"])),
                fields=("session",),
                name="one_open_turn",
            ),
        ),
        migrations.AddConstraint(
            model_name="turn",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("status", "ended"), models.Q(("outcome", ""), _negated=True)),
                    models.Q(models.Q(("status", "ended"), _negated=True), ("outcome", "")),
                    _connector="OR",
                ),
                name="turn_ends_with_outcome",
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("task__isnull", False)), fields=["task"], name="message_of_task"
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(
                fields=("frame", "position"), name="message_in_order"
            ),
        ),
        migrations.AddIndex(
            model_name="frame",
            index=models.Index(fields=["runner", "status"], name="frame_by_status"),
        ),
        migrations.AddIndex(
            model_name="frame",
            index=models.Index(
                condition=models.Q(("hold__isnull", False)), fields=["session"], name="frame_held"
            ),
        ),
        migrations.AddConstraint(
            model_name="frame",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("depth", 0), ("id", models.F("session")), ("parent__isnull", True)),
                    models.Q(("depth__gt", 0), ("parent__isnull", False), ("turn__isnull", False)),
                    _connector="OR",
                ),
                name="frame_is_root_or_child",
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("ended_at__isnull", True), ("expires_at__isnull", False)),
                fields=["id"],
                name="call_awaited",
            ),
        ),
        migrations.AddConstraint(
            model_name="call",
            constraint=models.UniqueConstraint(fields=("message", "index"), name="call_in_order"),
        ),
        migrations.AddConstraint(
            model_name="call",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("ended_at__isnull", True),
                        ("status__in", ["pending", "awaiting_approval", "running"]),
                    ),
                    models.Q(
                        models.Q(
                            ("status__in", ["pending", "awaiting_approval", "running"]),
                            _negated=True,
                        ),
                        ("ended_at__isnull", False),
                    ),
                    _connector="OR",
                ),
                name="call_ends_with_time",
            ),
        ),
    ]
