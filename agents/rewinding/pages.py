"""The dialog that shows a dry run and then rewinds, and the turns inside a rewind's fold."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agents.access import access_session, access_turn
from agents.checkpoints.planning import Verdict
from agents.events.stored import parse_seq
from agents.models import EventType, Turn
from agents.rewinding import actions
from agents.rewinding.previews import preview_rewind
from agents.rewinding.resending import Unconfirmed, original_of, resend
from agents.sharing.viewers import Viewer
from agents.web.posts import done, typed
from agents.web.transcript import read_rewound
from signoff.accounts.access import form_page, member_required
from signoff.accounts.models import Member
from signoff.errors import NotFound

_POSSIBLE = (Verdict.RESTORE, Verdict.DELETE, Verdict.CONFLICT)


@never_cache
@form_page
@member_required
def dialog(request: HttpRequest, member: Member, turn_id: str, purpose: str) -> HttpResponse:
    """A post that needs a look first, or another, is answered with the dialog."""
    turn, warning = access_turn(member, turn_id), ""
    if request.method == "POST":
        try:
            _act(request, member, turn, purpose)
            return done(request, "session", session_id=turn.session_id)
        except Unconfirmed:
            pass
        except actions.Stale as problem:
            warning = problem.detail
    if not getattr(request, "htmx", False):
        return redirect("session", session_id=turn.session_id)
    preview = preview_rewind(member, turn)
    context = {
        "purpose": purpose,
        "preview": preview,
        "warning": warning,
        "what": typed(request, "what") or "both",
        "may_restore": any(plan.verdict in _POSSIBLE for plan in preview.files),
        "opening": turn.messages.filter(frame=turn.session_id).order_by("position").first(),
        **(_draft(request, member, turn) if purpose == "edit" else {}),
    }
    return render(request, "rewinding/_dialog.html", context)


@never_cache
@require_safe
@member_required
def rewound(request: HttpRequest, member: Member, session_id: str, seq: str) -> HttpResponse:
    session = access_session(member, session_id)
    rewinds = session.events.filter(type=EventType.SESSION_REWOUND)
    if (rewind := rewinds.filter(seq=parse_seq(seq, "seq")).first()) is None:
        raise NotFound("rewind")
    transcript = read_rewound(session, rewind, parse_seq(request.GET.get("before", ""), "before"))
    context = {"session": session, "seq": rewind.seq, "transcript": transcript}
    return render(request, "rewinding/_turns.html", context | {"viewer": Viewer(member, session)})


def _act(request: HttpRequest, member: Member, turn: Turn, purpose: str) -> None:
    what = typed(request, "what")
    consents = (value.partition(" ") for value in request.POST.getlist("overwrite"))
    wishes = actions.Wishes(
        conversation=what != "files" or purpose != "rewind",
        files=what in ("files", "both"),
        digest=typed(request, "digest"),
        overwrite={path: state for state, _, path in consents},
    )
    if purpose == "rewind":
        actions.rewind(member, turn, wishes)
    elif purpose == "edit":
        ids = request.POST.getlist("attachments")
        resend(member, turn, wishes, text=typed(request, "text"), attachment_ids=ids)
    else:
        resend(member, turn, wishes)


def _draft(request: HttpRequest, member: Member, turn: Turn) -> dict[str, Any]:
    original, is_posted = original_of(member, turn), request.method == "POST"
    kept = request.POST.getlist("attachments")
    return {
        "text": typed(request, "text") if is_posted else original.text,
        "attachments": [(f, f["id"] in kept or not is_posted) for f in original.attachments],
    }
