from django.db import models
from django.utils import timezone

from signoff.accounts.models import Member
from signoff.idempotency.keys import KEY_CHARACTERS
from signoff.ids import new_id
from signoff.secrets import EncryptedTextField


class Attempt(models.Model):
    """Committed before its request is acted on, so that a crash cannot hide that it was."""

    id = models.UUIDField(primary_key=True, default=new_id)
    member = models.ForeignKey(Member, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=KEY_CHARACTERS)
    fingerprint = models.CharField(max_length=64)
    # Null for a browser. It is no foreign key: a retry may come with the token's successor.
    token_id = models.UUIDField(null=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    # Without an answer by then, it counts as interrupted.
    answer_due_at = models.DateTimeField()
    status = models.PositiveSmallIntegerField(null=True)
    headers = models.JSONField(default=dict)
    body = EncryptedTextField(blank=True)  # It may hold a secret, such as a new token.
    is_whole = models.BooleanField(default=False)  # Not if it was a stream, or too large to keep.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "key"], name="attempt_key_unique")]


class Subject(models.Model):
    """Something that a kept answer may quote. Deleting it takes the answer's body too."""

    pk = models.CompositePrimaryKey("subject_id", "attempt")
    subject_id = models.UUIDField()
    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="subjects")
