"""Hooks on their settings page."""

from django import template

from approvals.hooks import packages
from approvals.hooks.config import MOMENTS
from approvals.hooks.failures import recent_failure
from approvals.hooks.models import HookFailure
from approvals.hooks.packages import PythonHook
from approvals.hooks.remote import key_of
from approvals.webhooks.models import Webhook
from signoff.hooks import Moment

register = template.Library()


@register.simple_tag
def installed_hooks() -> list[PythonHook]:
    return packages.INSTALLED.hooks


@register.simple_tag
def failure_of(hook: Webhook | PythonHook) -> HookFailure | None:
    return recent_failure(key_of(hook) if isinstance(hook, Webhook) else hook.key)


@register.filter
def moment_in_words(moment: Moment) -> str:
    return MOMENTS[moment]
