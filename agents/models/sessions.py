"""A session, its turns, what waits to enter them, and who runs them.

Whoever changes these rows, or those of the history, holds the session's row lock.
"""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from agents.models.catalog import Agent
from signoff.accounts.models import Team, User
from signoff.db.fields import CleanTextField, OrderedJSONField
from signoff.ids import new_id


class Session(models.Model):
    """Its runner and its root frame have the session's own id."""

    class Source(models.TextChoices):
        WEB = "web"
        API = "api", "API"
        SCHEDULE = "schedule"
        TRIGGER = "trigger"

    id = models.UUIDField(primary_key=True, default=new_id)
    team = models.ForeignKey(Team, models.CASCADE)
    owner = models.ForeignKey(User, models.PROTECT)
    agent = models.ForeignKey(Agent, models.RESTRICT)
    title = CleanTextField(blank=True)
    # The title is the start of the first message, and a model has yet to be asked for a better one.
    wants_title = models.BooleanField(default=False)
    # The name of the model that the root frame asks instead of its agent's. Not a foreign key, so
    # that removing a model locks no session.
    model = models.CharField(max_length=64, blank=True)
    unattended = models.BooleanField(default=False)
    source = models.CharField(max_length=16, choices=Source, default=Source.WEB)
    # Says where it came from, such as "Schedule: daily digest". Over the API, the caller's word.
    label = CleanTextField(blank=True)
    # How answers must be written for the channel that shows them.
    formatting = CleanTextField(blank=True)
    # Set for a short-lived session: it stays out of the sidebar and memory, and is then purged.
    expires_at = models.DateTimeField(null=True)
    # Nobody can find or lock it any more, and ``agents.deleting.shredding`` is removing its rows.
    deleted = models.BooleanField(default=False)
    # Names stricter rules that hold for all its frames and tasks.
    profile = models.CharField(max_length=64, blank=True)
    # In plan mode, none of its frames and tasks may change anything.
    planning = models.BooleanField(default=False)
    # The latest version, as ``agents.planning.shapes.PlanData``.
    plan = OrderedJSONField(null=True)
    # The sources of untrusted content that any of its frames has read. The list only grows.
    untrusted = OrderedJSONField(default=list)
    scratchpad = OrderedJSONField(default=dict)
    # See ``agents.goals``. It is kept here so that a session without one costs no query.
    goal_id = models.UUIDField(null=True)
    # For a fork: where it comes from, and what it left behind. ``agents.forking`` has the keys.
    fork = OrderedJSONField(null=True)
    last_seq = models.PositiveIntegerField(default=0)
    # Rises with every change, so that a runner knows whether the rows in its memory are current.
    version = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    # When a person last sent a message, or else started the session. Lists go by it.
    last_message_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(
                fields=["expires_at"], condition=Q(expires_at__isnull=False), name="session_expires"
            ),
            models.Index(fields=["id"], condition=Q(deleted=True), name="session_deleted"),
            models.Index(fields=["owner", "team", "last_message_at", "id"], name="session_latest"),
        ]

    @property
    def forked_from(self) -> str | None:
        return self.fork["session"] if self.fork else None


class Runner(models.Model):
    """The lease on a session's foreground frames, or on those of one task."""

    id = models.UUIDField(primary_key=True)
    session = models.ForeignKey(Session, models.CASCADE, related_name="runners")
    # The fence: it rises when the lease is taken and when it is released.
    lease = models.PositiveIntegerField(default=0)
    holder = models.CharField(max_length=128, blank=True)
    lease_expires_at = models.DateTimeField(null=True)
    wakes = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="runner_due"),
            models.Index(
                fields=["lease_expires_at"],
                condition=Q(lease_expires_at__isnull=False),
                name="runner_held",
            ),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(holder="", lease_expires_at__isnull=True)
                | (~Q(holder="") & Q(lease_expires_at__isnull=False)),
                name="runner_lease_has_holder",
            )
        ]


class Outcome(models.TextChoices):
    COMPLETED = "completed"
    REFUSED = "refused"
    TRUNCATED = "truncated"
    CANCELLED = "cancelled"
    MAX_ROUNDS = "max_rounds"
    LOOPING = "looping"
    TIMED_OUT = "timed_out"
    FAILED = "failed"


class Turn(models.Model):
    class Origin(models.TextChoices):
        USER = "user"
        SHELL = "shell"  # A person typed a command line. It runs that, and asks no model.
        TASK = "task"
        SCHEDULE = "schedule"
        TRIGGER = "trigger"
        GOAL = "goal"
        IMPORT = "import"  # It holds what a caller says was said before, and runs nothing.

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting"
        ENDED = "ended"

    OPEN = (Status.RUNNING, Status.WAITING)
    HAS_EXTRAS = ~Q(context="") | Q(caller_tools__isnull=False) | Q(output_schema__isnull=False)

    id = models.UUIDField(primary_key=True, default=new_id)
    session = models.ForeignKey(Session, models.CASCADE, related_name="turns", db_index=False)
    actor = models.ForeignKey(User, models.PROTECT)
    origin = models.CharField(max_length=16, choices=Origin, default=Origin.USER)
    # How many turns in a row, up to this one, were started by a task and not by a person.
    chain = models.PositiveSmallIntegerField(default=0)
    # For a retry, the turn that began the work. All retries of that work name the same one.
    continues = models.UUIDField(null=True)
    # The goal that it serves: the goal's own turns, and its actor's others while it is active.
    goal_id = models.UUIDField(null=True)
    # In a fork, the turn that really took place. Its session may be gone.
    copy_of = models.UUIDField(null=True)
    # The ids of calls in doubt from the rewound turns whose place it takes. Null if there are none.
    doubts = OrderedJSONField(null=True)
    # No model is shown it again. Its messages and calls have the same mark.
    rewound = models.BooleanField(default=False)
    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED)
    outcome = models.CharField(max_length=16, choices=Outcome, blank=True)
    output = CleanTextField(blank=True)
    output_schema = OrderedJSONField(null=True)
    # From the caller, for this turn's root frame. ``agents.extras.declarations`` has the keys.
    context = CleanTextField(blank=True)
    caller_tools = OrderedJSONField(null=True)
    # While it waits, a list of ``shapes.WaitData``.
    waiting_for = OrderedJSONField(null=True)
    structured_output = OrderedJSONField(null=True)
    error = OrderedJSONField(null=True)
    # Set once an unattended turn waits for its tasks.
    deadline_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["session", "id"], name="turn_in_order"),
            models.Index(fields=["session", "status"], name="turn_by_status"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["session"],
                condition=Q(status__in=["running", "waiting"]),
                name="one_open_turn",
            ),
            models.CheckConstraint(
                condition=(Q(status="ended") & ~Q(outcome=""))
                | (~Q(status="ended") & Q(outcome="")),
                name="turn_ends_with_outcome",
            ),
        ]


class Task(models.Model):
    """Background work that may outlive its turn. Its runner and its frame have the task's id."""

    class Status(models.TextChoices):
        RUNNING = "running"
        ENDED = "ended"

    id = models.UUIDField(primary_key=True, default=new_id)
    session = models.ForeignKey(Session, models.CASCADE, related_name="tasks")
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="tasks")
    title = CleanTextField()
    status = models.CharField(max_length=16, choices=Status, default=Status.RUNNING)
    outcome = models.CharField(max_length=16, choices=Outcome, blank=True)
    result = CleanTextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)


class Mail(models.Model):
    """An unread input. Once taken, it is a message with the same id and this row is gone."""

    id = models.UUIDField(primary_key=True, default=new_id)
    session = models.ForeignKey(Session, models.CASCADE, related_name="mailbox")
    # Null for a task's result that starts nothing. It enters its actor's next turn.
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, related_name="mailbox")
    actor = models.ForeignKey(User, models.PROTECT)
    task = models.ForeignKey(Task, models.CASCADE, null=True)
    # ``output`` for lines from a task that is still running, or a ``Message.Typed``.
    kind = models.CharField(max_length=32, blank=True)
    text = CleanTextField()
    attachments = OrderedJSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
