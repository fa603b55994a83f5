"""A receipt is read from the audit trail alone, so it outlives its session."""

from collections.abc import Sequence
from typing import Any

from typing_extensions import TypedDict

from agents.access import readable_by
from agents.models import Call, EventType
from agents.models.history import CALLER_PREFIX
from approvals.audit import listener
from approvals.models import Requirement
from approvals.policy.opinions import Opinion
from signoff.accounts.models import Member, Via
from signoff.audit import chain
from signoff.audit.erasing import ErasureData, erasures_of
from signoff.audit.models import Entry
from signoff.audit.shapes import AuditEntryData, show_entry
from signoff.errors import NotFound
from signoff.ids import parse_id

_KINDS = ("call.", "approval.", "unknown.")
_BY_THE_REQUESTER = (
    EventType.APPROVAL_REQUESTED,
    EventType.CALL_STARTED,
    EventType.CALL_ENDED,
    EventType.UNKNOWN_REPORTED,
)
_ASKING = (EventType.APPROVAL_REQUESTED, EventType.APPROVAL_EDITED)
_TAKING_PART = (*_BY_THE_REQUESTER, EventType.APPROVAL_VOTED)
# The fields that a receipt takes as they are from whichever entry had them last.
_COPIED = (
    *("session", "turn", "agent_path", "tool", "arguments", "retry_of", "result_digest"),
    *("source", "label", "origin"),
    *("effect", "basis", "rules", "profile", "untrusted", "grant", "after_unknown"),
)
_OF_REQUIREMENT = ("group", "users", "count", "exclude_requester", "escalate_to", "escalated")
_LISTS = ("agent_path", "edited_by", "rules", "hooks", "untrusted", "needs", "votes")


class ReceiptVoteData(TypedDict):
    entry: int
    """The `seq` of its audit entry."""
    at: str
    user: str | None
    decision: str | None
    note: str | None
    digest: str | None
    via: Via | None
    erased: bool
    """Its entry is erased, so the five fields before this are null."""
    void: bool
    """Cast before an edit, on a request that a later one replaced, or withdrawn."""
    withdrawn: bool
    """The voter's data was deleted while the approval was pending."""


class ReceiptFindingData(TypedDict):
    user: str
    finding: str
    note: str
    at: str


class LateResultData(TypedDict):
    status: str
    digest: str | None
    at: str


class LinkData(TypedDict):
    seq: int
    type: str
    at: str
    hash: str
    erased: bool


class Receipt(TypedDict):
    """A field is null or empty until it is known, and again once its entries are erased."""

    call: str
    session: str | None
    turn: str | None
    requester: str | None
    agent_path: list[str]
    # The session's source and label, and the turn's origin.
    source: str | None
    label: str | None
    origin: str | None
    tool: str | None
    # The requester's own program ran it, so the result is their word.
    by_caller: bool | None
    arguments: dict[str, Any] | None
    asked_arguments: dict[str, Any] | None
    """The model's own, if an approver has edited them.
    """
    edited_by: list[str | None]
    """A username for each edit, or null where its entry is erased."""
    effect: str | None
    """The gate's verdict."""
    basis: str | None
    rules: list[str]
    hooks: list[Opinion]
    """What hooks said, in order. One that changed its verdict is listed again."""
    profile: str | None
    untrusted: list[str]
    grant: str | None
    approval: str | None
    approval_status: str | None
    needs: list[str]
    votes: list[ReceiptVoteData]
    status: str | None
    started_at: str | None
    ended_at: str | None
    result_digest: str | None
    """The SHA-256 of the result, as the call's `result` has it."""
    late_result: LateResultData | None
    """What came after the call was given up or stopped. It leaves `status` as it was."""
    after_unknown: str | None
    """An earlier call to this tool that may have run.
    """
    retry_of: str | None
    """The call whose idempotency key this one kept."""
    finding: ReceiptFindingData | None
    entries: list[LinkData]
    erasures: list[ErasureData]
    """Which of the entries were erased, when and why."""


def access_entries(member: Member, call_id: str) -> list[Entry]:
    """For admins, auditors, the call's requester, its voters and whoever reads its session."""
    subject = parse_id(call_id, "receipt")
    about = Entry.objects.filter(team_id=member.team_id, subject=subject)
    # Sorted here: given an order, the database may walk the team's whole trail to keep it.
    entries = sorted((e for e in about if e.type.startswith(_KINDS)), key=lambda e: e.seq)
    took_part = any(e.actor_id == member.user_id and e.type in _TAKING_PART for e in entries)
    in_sight = Call.objects.filter(readable_by(member, "frame__session__"), id=subject)
    if not (entries and (member.oversees or took_part or in_sight.exists())):
        raise NotFound("receipt")
    return entries


def build_receipt(entries: Sequence[Entry]) -> Receipt:
    receipt = _blank(entries)
    for entry in map(show_entry, entries):
        if entry["type"] in _ASKING:
            for vote in receipt["votes"]:
                vote["void"] = True
        if entry["content"] is None:
            _forget(receipt, entry)
        elif entry["type"] == listener.LATE_RESULT:
            status, digest = entry["content"]["status"], entry["content"].get("result_digest")
            receipt["late_result"] = LateResultData(status=status, digest=digest, at=entry["at"])
        else:
            _take_in(receipt, entry, entry["content"])
    return receipt


def _take_in(receipt: Receipt, entry: AuditEntryData, content: dict[str, Any]) -> None:
    """Later entries overrule earlier ones."""
    user, at = (entry["actor"] or {}).get("username") or "", entry["at"]
    if entry["type"] in _BY_THE_REQUESTER:
        receipt["requester"] = user
    match entry["type"]:
        case EventType.APPROVAL_REQUESTED:
            _ask(receipt, content)
        case EventType.APPROVAL_EDITED:
            _add_edit(receipt, user)
            _ask(receipt, content)
        case EventType.APPROVAL_VOTED:
            _add_vote(receipt, entry)
        case listener.VOTE_WITHDRAWN:
            for vote in receipt["votes"]:
                if vote["entry"] == content["entry"]:
                    vote["void"] = vote["withdrawn"] = True
        case EventType.APPROVAL_RESOLVED:
            receipt["approval_status"] = content["status"]
            if content["status"] == "approved":
                receipt["status"] = Call.Status.PENDING
        case EventType.CALL_STARTED:
            receipt.update({"status": Call.Status.RUNNING, "started_at": at})
            receipt.update({"ended_at": None, "result_digest": None})  # It goes on as a task.
        case EventType.CALL_RETRYING:
            receipt["status"] = Call.Status.PENDING
        case EventType.CALL_ENDED:
            receipt.update({"status": content["status"], "ended_at": at})
        case EventType.UNKNOWN_REPORTED:
            receipt["status"] = Call.Status.UNKNOWN
        case EventType.UNKNOWN_ACKNOWLEDGED:
            finding, note = content["finding"], content["note"]
            receipt["finding"] = ReceiptFindingData(user=user, finding=finding, note=note, at=at)
    if "requirements" in content:
        receipt["needs"] = [_describe(needed) for needed in content["requirements"]]
    receipt["hooks"] += [o for o in content.get("hooks", ()) if o not in receipt["hooks"]]
    _copy(receipt, content)


def _add_vote(receipt: Receipt, entry: AuditEntryData) -> None:
    content = entry["content"] or {}
    vote = ReceiptVoteData(
        entry=entry["seq"],
        at=entry["at"],
        user=(entry["actor"] or {}).get("username"),
        decision=content.get("decision"),
        note=content.get("note"),
        digest=content.get("digest"),
        via=content.get("via"),
        erased=entry["content"] is None,
        void=False,
        withdrawn=False,
    )
    receipt["votes"].append(vote)


def _add_edit(receipt: Receipt, editor: str | None) -> None:
    if not receipt["edited_by"]:
        receipt["asked_arguments"] = receipt["arguments"]
    receipt["edited_by"].append(editor)


def _ask(receipt: Receipt, content: dict[str, Any]) -> None:
    receipt["approval"], receipt["approval_status"] = content["request"], "pending"
    receipt["status"] = Call.Status.AWAITING_APPROVAL


def _forget(receipt: Receipt, entry: AuditEntryData) -> None:
    """An erased entry still shows that it happened, and what it overruled is not the last word."""
    match entry["type"]:
        case EventType.APPROVAL_REQUESTED:
            receipt["arguments"] = None
        case EventType.APPROVAL_EDITED:
            _add_edit(receipt, None)
            receipt["arguments"] = None
        case EventType.APPROVAL_VOTED:
            _add_vote(receipt, entry)
        case EventType.APPROVAL_RESOLVED:
            receipt["status"] = receipt["approval_status"] = None
        case EventType.CALL_STARTED | EventType.CALL_RETRYING | EventType.CALL_ENDED:
            receipt["status"] = None


def _copy(receipt: Receipt, content: dict[str, Any]) -> None:
    copied: Any = {name: content[name] for name in _COPIED if name in content}
    if "approval" in content:
        # The votes answered the rules that asked, even if one has gone since.
        copied["rules"] = list(dict.fromkeys([*receipt["rules"], *content["rules"]]))
    if "tool" in content:
        copied["by_caller"] = content["tool"].startswith(CALLER_PREFIX)
    receipt.update(copied)


def _describe(needed: dict[str, Any]) -> str:
    terms = {name: needed[name] for name in _OF_REQUIREMENT if needed[name]}
    return Requirement(**terms).description


def _blank(entries: Sequence[Entry]) -> Receipt:
    blank: Any = dict.fromkeys(Receipt.__annotations__) | {name: [] for name in _LISTS}
    receipt: Receipt = blank
    receipt["call"] = str(entries[0].subject)
    receipt["erasures"] = erasures_of(entries)
    receipt["entries"] = [
        LinkData(seq=e.seq, type=e.type, at=chain.show_time(e.at), hash=e.hash, erased=e.is_erased)
        for e in entries
    ]
    return receipt
