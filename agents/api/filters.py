"""Query parameters that several lists of a session share."""

from signoff.api.queries import Id, Paging


class OfTurn(Paging):
    turn = Id(required=False)
    lookups = {"turn": "turn_id"}


class OfFrame(OfTurn):
    frame = Id(required=False)
    lookups = {**OfTurn.lookups, "frame": "frame_id"}
