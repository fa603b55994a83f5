"""The full-text index of notes: a tsvector on PostgreSQL, and an FTS5 table on SQLite.

The index says which notes have each term. One formula then ranks them on both databases, by
counts over the notes that the reader may see, so that nobody else's bear on the order.
"""

from uuid import UUID

from django.apps.registry import Apps
from django.db import connection
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from signoff.db.rows import run
from signoff.text import dump_json

# By id, since VACUUM may renumber the rows of a table without an integer key.
_ADD = "INSERT INTO memory_index (id, team, terms) VALUES (NEW.id, NEW.team_id, NEW.terms);"
_REMOVE = """DELETE FROM memory_index WHERE memory_index MATCH 'id:"' || OLD.id || '"';"""
_CREATE = {
    "postgresql": [
        "ALTER TABLE memory_note ADD COLUMN lexemes tsvector "
        "GENERATED ALWAYS AS (array_to_tsvector(string_to_array(terms, ' '))) STORED",
        "CREATE INDEX note_by_lexeme ON memory_note USING gin (lexemes)",
    ],
    # A migration that makes SQLite rebuild memory_note drops these triggers, and must add them.
    "sqlite": [
        "CREATE VIRTUAL TABLE memory_index USING fts5(id, team, terms, tokenize = 'ascii')",
        f"CREATE TRIGGER note_added AFTER INSERT ON memory_note BEGIN {_ADD} END",
        f"CREATE TRIGGER note_changed AFTER UPDATE ON memory_note BEGIN {_REMOVE} {_ADD} END",
        f"CREATE TRIGGER note_deleted AFTER DELETE ON memory_note BEGIN {_REMOVE} END",
    ],
}

_HITS = {
    "postgresql": "json_array_elements_text(%s::json) AS term (value) "
    "JOIN memory_note note ON note.lexemes @@ term.value::tsquery",
    # CROSS keeps SQLite to this order.
    "sqlite": "json_each(%s) AS term CROSS JOIN memory_index ON memory_index MATCH term.value "
    "CROSS JOIN memory_note note ON note.id = memory_index.id",
}
_QUERY = {"postgresql": "'{term}'", "sqlite": 'team:"{team}" AND terms:"{term}"'}
_VISIBLE = "note.team_id = %s AND (note.shared OR note.author_id = %s)"
# BM25 with each term counted once. Scores are whole numbers, so that ties are exact.
_RANKED = """SELECT hit.id FROM (
    SELECT note.id, note.term_count, COUNT(*) OVER (PARTITION BY term.value) AS holders
    FROM {hits} WHERE {visible}
) hit, (
    SELECT COUNT(*) AS notes, AVG(term_count) AS usual FROM memory_note note WHERE {visible}
) whole
GROUP BY hit.id
ORDER BY SUM(ROUND(
    1000000 * LN(CAST((notes + 1) / (holders + 0.5) AS double precision))
    / (1 + 1.2 * (0.25 + 0.75 * term_count / usual))
)) DESC, hit.id DESC
LIMIT %s"""


def create_index(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for sql in _CREATE[editor.connection.vendor]:
        editor.execute(sql, params=None)


def drop_deleted_terms() -> None:
    """FTS5 only marks the terms of a deleted note, until its segments are next merged."""
    if connection.vendor == "sqlite":
        run(("INSERT INTO memory_index (memory_index) VALUES ('optimize')", []))


def best_matches(team_id: UUID, user_id: UUID, terms: list[str], limit: int) -> list[UUID]:
    """The notes with any of the terms, the best first and the newest among equals."""
    vendor = connection.vendor
    queries = [_QUERY[vendor].format(team=team_id.hex, term=term) for term in terms]
    sql = _RANKED.format(hits=_HITS[vendor], visible=_VISIBLE)
    rows = run((sql, [dump_json(queries), team_id, user_id, team_id, user_id, limit]))
    return [UUID(str(note_id)) for (note_id,) in rows]
