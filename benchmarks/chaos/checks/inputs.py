"""What was acknowledged is there, once. What was refused or never sent is not."""

from collections import Counter

from benchmarks.chaos.record import Found, Session

# A call that was approved may still be stopped, or be asked about again after an unknown outcome.
_NEED_NOT_RUN = ("cancelled", "rejected")


def check_messages(session: Session) -> Found:
    read = [row for row in session.snapshot["messages"] if row["author"]]
    kept = read + session.data_of("message.withdrawn")
    for sent in session.acknowledged("message"):
        if (sent.reply["id"], sent.body["text"]) not in [(row["id"], row["text"]) for row in kept]:
            yield "input lost", f"message {sent.reply['id']} was neither read nor withdrawn"
    texts = {sent.body["text"] for sent in session.sent("message")}
    for text, count in Counter(row["text"] for row in kept).items():
        if text not in texts:
            yield "input invented", f"nobody sent {text!r}"
        elif count > 1:
            yield "input doubled", f"{text!r} is there {count} times"


def check_withdrawals(session: Session) -> Found:
    withdrawn = session.data_of("message.withdrawn")
    for mail in withdrawn:
        if not session.sent("withdrawal", mail["id"]) and not session.sent("cancel", mail["turn"]):
            yield "input lost", f"message {mail['id']} was withdrawn unasked"
    for sent in session.acknowledged("withdrawal"):
        if sent.subject not in [mail["id"] for mail in withdrawn]:
            yield "input lost", f"the withdrawal of message {sent.subject} did not hold"


def check_decisions(session: Session) -> Found:
    for sent in session.acknowledged("decision"):
        approval, note = session.row("approvals", sent.subject), sent.body["note"]
        rejected = sent.body["decision"] == "reject"
        call = session.row("calls", approval.get("call", ""))
        if approval.get("status") != ("rejected" if rejected else "approved"):
            yield "input lost", f"approval {sent.subject} is {approval.get('status')}"
        elif rejected and note not in (call["result"] or ""):
            yield "input lost", f"the note on approval {sent.subject} did not reach the model"
        elif not rejected and not call["started_at"] and call["status"] not in _NEED_NOT_RUN:
            yield "input lost", f"call {call['id']} was approved and never ran"
    for approval in session.snapshot["approvals"]:
        decisions = [sent.body["decision"] for sent in session.sent("decision", approval["id"])]
        needed = {"approved": "approve", "rejected": "reject"}.get(approval["status"])
        if needed and needed not in decisions:
            yield "input invented", f"nobody {approval['status']} approval {approval['id']}"


def check_answers(session: Session) -> Found:
    for sent in session.acknowledged("answer"):
        question = session.row("questions", sent.subject)
        call = session.row("calls", question.get("call", ""))
        if not question.get("answer") == call.get("result") == sent.body["text"]:
            yield "input lost", f"the answer to question {sent.subject} did not reach the model"
    for sent in session.acknowledged("acknowledgement"):
        if session.row("unknowns", sent.subject).get("note") != sent.body["note"]:
            yield "input lost", f"the note on unknown {sent.subject} is gone"


def check_cancels(session: Session) -> Found:
    """A cancel's answer shows the turn or task as ended, and so it must stay."""
    for sent in session.acknowledged("cancel"):
        row = session.row("turns", sent.subject) or session.row("tasks", sent.subject)
        if not sent.reply["outcome"] or row.get("outcome") != sent.reply["outcome"]:
            yield "input lost", f"the cancel of {sent.subject} did not hold"


CHECKS = (check_messages, check_withdrawals, check_decisions, check_answers, check_cancels)
