"""``signoff chat`` and ``signoff inbox``: clients of the REST API, which touch no database."""
