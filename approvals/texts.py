"""What the gate tells a model."""

DENIED = "Not run: the team's rules deny this call ({rules}). Do not try to get around them."
ACTOR_REMOVED = "Not run: the user may no longer act in this team."
NOBODY_TO_APPROVE = (
    "Not run: this call needs approval, the session is unattended, and no rule names approvers "
    "who could be asked."
)
REJECTED = "Not run: {user} rejected this call."
REJECTION_NOTE = " Their note:\n{note}"
APPROVAL_EXPIRED = "Not run: nobody approved this call before its deadline."
QUESTION_EXPIRED = "Nobody answered before the deadline. Go on without an answer, or stop."
