"""The commands that belong to no other feature."""

from django.db.models import Sum

from agents import actions
from agents.access import require_part
from agents.commands.catalogue import offers_for
from agents.commands.lines import LINE
from agents.commands.registry import Answer, Choice, Command, Invocation
from agents.goals.actions import pause_goal
from agents.goals.models import Goal
from agents.model_choice import model_of, offered_models
from agents.models import Agent, Frame, Turn
from agents.web.gauges import read_gauges
from signoff.accounts.scopes import Scope
from signoff.text import dollars, shorten

_SKILLS_IN_HELP = 30
_SUMMARY_CHARACTERS = 100


def _compact(invocation: Invocation) -> Answer:
    """The transcript shows how it goes."""
    actions.request_compaction(invocation.member, invocation.session)
    if not invocation.session.turns.exists():
        return Answer("There is nothing to summarise yet.")
    return Answer("" if invocation.from_page else "A summary of the history was asked for.")


def _stop(invocation: Invocation) -> Answer:
    require_part(invocation.member, invocation.session)
    turn = invocation.session.turns.filter(status__in=Turn.OPEN).first()
    goals = Goal.objects.filter(session=invocation.session, status=Goal.Status.ACTIVE)
    if turn is None and goals.exists():
        pause_goal(invocation.member, invocation.session)
        return Answer("The goal is paused. Its tasks go on.")
    if turn is None:
        return Answer("No turn is under way.")
    actions.cancel_turn(invocation.member, turn)
    return Answer("" if invocation.from_page else "Stopped.", turn_id=turn.id)


def _model(invocation: Invocation) -> Answer:
    session = invocation.session
    if name := invocation.argument:
        actions.switch_model(invocation.member, session, name)
        return Answer(f"This session now uses {name}.")
    invocation.member.require_scope(Scope.READ)
    model = model_of(session)
    text = f"This session uses {model.name if model else 'no model'}."
    choices = _models(session.agent)
    return Answer(text, facts=[(f"/model {choice.value}", choice.summary) for choice in choices])


def _models(agent: Agent) -> list[Choice]:
    return [
        Choice(model.name, model.model + " (the agent's own)" * (model.id == agent.model_id))
        for model in offered_models(agent.team_id)
        if not agent.lock_model
    ]


def _usage(invocation: Invocation) -> Answer:
    session = invocation.session
    kinds = ("input", "cached", "output")
    used = session.model_calls.aggregate(**{k: Sum(f"{k}_tokens", default=0) for k in kinds})
    gauges = read_gauges(session, Frame.objects.get(id=session.id))
    if not (gauges.tokens or any(used.values())):
        return Answer("This session has used nothing yet.")
    cost = "Not known" if gauges.cost is None else dollars(gauges.cost)
    facts = [
        ("Tokens in", f"{used['input']:,}, of which {used['cached']:,} cached"),
        ("Tokens out", f"{used['output']:,}"),
        ("Cost", f"At least {cost}" if gauges.cost and gauges.is_cost_partial else cost),
    ]
    if gauges.tokens:
        facts.append(("Context", f"{gauges.percent}% of {gauges.window:,} tokens"))
    return Answer("This session so far, with its sub-agents and tasks:", facts=facts)


def _help(invocation: Invocation) -> Answer:
    offers = offers_for(invocation.member, on_start_page=invocation.is_first_message)
    skills = [offer for offer in offers if offer.kind == "skill"]
    facts = [(offer.usage, offer.summary) for offer in offers if offer.kind == "command"]
    facts += [("!COMMAND", LINE.summary), ("@PATH", "Attach a file from your workspace")]
    facts += [(s.usage, shorten(s.summary, _SUMMARY_CHARACTERS)) for s in skills[:_SKILLS_IN_HELP]]
    if len(skills) > _SKILLS_IN_HELP:
        facts.append(("…", f"{len(skills) - _SKILLS_IN_HELP:,} more skills"))
    return Answer("Besides a message, you can send:", facts=facts)


COMPACT = Command("compact", "Summarise the history, to make room", _compact)
STOP = Command("stop", "Stop the turn that is under way", _stop)
MODEL = Command("model", "Show or switch the session's model", _model, "[NAME]", _models)
USAGE = Command("usage", "Show what this session has used", _usage, scope=Scope.READ)
HELP = Command("help", "List the commands and skills", _help, scope=Scope.READ, on_start_page=True)
