from typing import Any

from django.db import models

from agents.memory.terms import terms_of_note
from signoff.accounts.models import Team, User
from signoff.db.fields import CleanTextField, OrderedJSONField
from signoff.ids import new_id


class Note(models.Model):
    """Change one with ``save``. The database keeps its index of ``terms``: see ``index``."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    team = models.ForeignKey(Team, models.CASCADE, db_index=False, related_name="+")
    author = models.ForeignKey(User, models.CASCADE, related_name="+")
    # The agent that wrote it for the author, and whoever else last changed its text.
    agent = models.CharField(max_length=64, blank=True)
    editor = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    shared = models.BooleanField(default=False)
    text = CleanTextField()
    terms = models.TextField()
    term_count = models.PositiveIntegerField()
    # The sources of untrusted content that its session had read, until a person has checked it.
    untrusted = OrderedJSONField(default=list)
    version = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        indexes = [models.Index(fields=["team", "shared", "author"], name="note_by_reader")]

    def save(self, *args: Any, **kwargs: Any) -> None:
        terms = terms_of_note(self.text)
        self.terms, self.term_count = " ".join(terms), len(terms)
        self.version += 1
        super().save(*args, **kwargs)
