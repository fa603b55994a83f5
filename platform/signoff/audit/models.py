"""No column is a foreign key, so nothing that is deleted elsewhere takes an entry with it.

Triggers refuse every change but appending and erasing. SQLite drops a table's triggers when a
migration rebuilds the table, so such a migration must create them again.
"""

from django.db import models


class Head(models.Model):
    """A team's latest entry. Whoever appends holds this row's lock until they commit."""

    team_id = models.UUIDField(primary_key=True)
    seq = models.BigIntegerField()
    hash = models.CharField(max_length=64)


class Entry(models.Model):
    pk = models.CompositePrimaryKey("team_id", "seq")
    team_id = models.UUIDField()
    seq = models.BigIntegerField()
    at = models.DateTimeField()
    type = models.CharField(max_length=64)
    subject = models.UUIDField(null=True)  # What it is about: a call, a user, a request.
    digest = models.CharField(max_length=64)
    hash = models.CharField(max_length=64)
    # Erasure empties the rest. Without the salt, nobody can test a guess against the digest.
    salt = models.UUIDField(null=True)
    actor_id = models.UUIDField(null=True)
    actor_name = models.TextField(null=True)  # noqa: DJ001
    content = models.TextField(null=True)  # noqa: DJ001

    class Meta:
        indexes = [models.Index(fields=["subject"], name="audit_entry_subject")]

    @property
    def is_erased(self) -> bool:
        return self.content is None
