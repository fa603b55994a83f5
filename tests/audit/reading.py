"""A team's trail, as an auditor gets it."""

import io
import json

from signoff.audit.exporting import JsonLines
from signoff.audit.models import Entry
from signoff.audit.reading import read_lines
from signoff.audit.shapes import show_entry
from signoff.audit.summaries import summarise
from signoff.audit.verifying import verify


def export(team):
    return "".join(iter(JsonLines(team, {}).read, ""))


def check(content, **options):
    data = content if isinstance(content, bytes) else content.encode()
    return verify(read_lines(io.BufferedReader(io.BytesIO(data))), **options)


def parse(text):
    return [json.loads(line) for line in text.splitlines()]


def unparse(lines):
    return "".join(json.dumps(line) + "\n" for line in lines)


class Tail:
    """``new()`` returns what was appended since it was last asked."""

    def __init__(self, team):
        self._entries = Entry.objects.filter(team_id=team.id).order_by("seq")
        self._seen = self._entries.count()

    def new(self):
        entries = [show_entry(entry) for entry in self._entries.filter(seq__gt=self._seen)]
        self._seen += len(entries)
        return entries

    def summaries(self):
        return [summarise(entry) for entry in self.new()]
