"""The audit trail tells the same story as the session."""

from benchmarks.chaos.record import Found, Session


def check_receipts(session: Session) -> Found:
    for call_id, receipt in session.receipts.items():
        call = session.row("calls", call_id)
        approvals = (a for a in session.snapshot["approvals"] if a["call"] == call_id)
        votes = [vote["decision"] for approval in approvals for vote in approval["votes"]]
        if receipt is None:
            if call.get("started_at"):
                yield "receipt wrong", f"call {call_id} ran and has none"
        elif (receipt["status"], receipt["arguments"]) != (
            call.get("status"),
            call.get("arguments"),
        ):
            yield (
                "receipt wrong",
                f"call {call_id} is {call.get('status')}, not {receipt['status']}",
            )
        elif [vote["decision"] for vote in receipt["votes"]] != votes:
            yield "receipt wrong", f"call {call_id} had the votes {votes}"
