"""Nothing goes on in a session on behalf of someone who no longer takes part in it."""

from django.db.models import Q, QuerySet

from agents.access import takes_part
from agents.kernel import cancelling
from agents.kernel.change import Change
from agents.kernel.mailbox import withdraw_mail
from agents.kernel.tasks import running_tasks
from agents.models import EventType, Task, Turn
from signoff.accounts.models import Member, User


def unfinished_turns() -> QuerySet[Turn]:
    """Those that are queued or open, or that a task has outlived."""
    running = Task.objects.filter(status=Task.Status.RUNNING).values("turn")
    return Turn.objects.filter(Q(status__in=[Turn.Status.QUEUED, *Turn.OPEN]) | Q(id__in=running))


def stop_work_of_outsiders(change: Change) -> None:
    session = change.session
    actors = User.objects.filter(id__in=unfinished_turns().filter(session=session).values("actor"))
    members = Member.objects.filter(team=session.team_id, user__in=actors).select_related("user")
    members = members.exclude(user__departures__team=session.team_id)
    inside = [member.user_id for member in members if takes_part(member, session)]
    if outsiders := list(actors.exclude(id__in=inside).order_by("username")):
        _stop(change, outsiders)
    for user in outsiders:
        message = f"{user.display_name} no longer takes part, so their work here was stopped."
        change.emit(
            EventType.NOTICE, {"code": "work_stopped", "message": message, "user": user.username}
        )


def _stop(change: Change, users: list[User]) -> None:
    """What waits goes first, or the end of the open turn would start it."""
    session = change.session
    for mail in session.mailbox.filter(actor__in=users, task=None).order_by("id"):
        withdraw_mail(change, mail)
    for statuses in ([Turn.Status.QUEUED], Turn.OPEN):
        for turn in session.turns.filter(actor__in=users, status__in=statuses).order_by("id"):
            cancelling.cancel_turn(change, turn)
    while task := running_tasks(change).filter(turn__actor__in=users).first():
        cancelling.cancel_task(change, task)
