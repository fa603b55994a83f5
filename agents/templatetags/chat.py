from urllib.parse import urlsplit

from django import template
from django.template import Context
from django.utils.safestring import SafeString

from agents.extras.provenance import describe_source
from agents.models import Agent, Call, Outcome, Session
from agents.providers.types import Api
from agents.web.items import Item
from signoff.markdown.exact import render_exactly

register = template.Library()

_WORDS: dict[str, str] = {
    Call.Status.PENDING: "Queued",
    Call.Status.AWAITING_APPROVAL: "Needs approval",
    Call.Status.SUCCEEDED: "Done",
    Call.Status.UNKNOWN: "Outcome unknown",
    Outcome.COMPLETED: "Done",
    Outcome.CANCELLED: "Stopped",
    Outcome.TRUNCATED: "Cut off",
    Outcome.MAX_ROUNDS: "Out of rounds",
    Outcome.LOOPING: "Stuck in a loop",
}


@register.simple_tag(takes_context=True)
def show_item(context: Context, item: Item) -> SafeString:
    assert context.template is not None
    with context.push(item.context):
        return context.template.engine.get_template(item.template).render(context)


@register.filter
def is_scripted(agent: Agent) -> bool:
    return agent.model is not None and agent.model.api == Api.DEMO


@register.filter
def comes_from(session: Session) -> str:
    return describe_source(session.source, session.label)


@register.filter
def in_words(status: str) -> str:
    """A call's status, or an outcome."""
    return _WORDS.get(status) or status.replace("_", " ").capitalize()


register.filter("exact_markdown", render_exactly)


@register.filter
def host(url: str) -> str:
    """A page chooses its own title, so a link to it also shows where it leads."""
    return urlsplit(url).hostname or ""


@register.filter
def after_first_paragraph(text: str) -> str:
    """A task's message without the sentence that tells the model which task it is from."""
    return text.partition("\n\n")[2]
