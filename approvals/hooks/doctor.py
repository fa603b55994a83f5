"""What ``signoff doctor`` checks of hooks. It calls none: that might have an effect."""

from collections.abc import Iterator

from approvals.hooks import packages
from approvals.hooks.failures import recent_failure
from approvals.hooks.models import HookRun
from approvals.hooks.packages import GROUP, PythonHook
from approvals.hooks.remote import key_of
from approvals.webhooks.doctor import examine, of_all_teams
from approvals.webhooks.models import Kind
from signoff.doctor.findings import Finding, Level, broken, note, ok, quote
from signoff.hooks import Moment


def check_hooks() -> Iterator[Finding]:
    for group in packages.INSTALLED.misspelt:
        advice = f"Use {GROUP}.MOMENT, with one of {', '.join(Moment)}."
        yield broken("hooks", f"The entry points in {quote(group)} never run. {advice}")
    yield from map(_examine, packages.INSTALLED.hooks)
    for row in of_all_teams(Kind.HOOK):
        found = examine(row)
        if found.level == Level.OK:
            found = ok(found.subject, f"It is called at {', '.join(row.moments)}.")
        if row.enabled and found.level != Level.BROKEN:
            found = _last_failure(found.subject, key_of(row)) or found
        yield found


def _examine(hook: PythonHook) -> Finding:
    subject = f"hook {hook.name}"
    if hook.fault:
        effect = "every call is denied" if hook.moment == Moment.BEFORE_CALL else "it never runs"
        cause = f"{hook.source} cannot be loaded ({quote(hook.fault)}), so {effect}."
        return broken(subject, f"{cause} Mend or uninstall that package.")
    failing = HookRun.objects.filter(hook=hook.key).exclude(reason="").order_by("id")
    if last := failing.last():
        count = f"It has failed on {failing.count():,} of its events"
        return note(subject, f"{count} ({quote(last.reason)}). See the workers' log.")
    running = ok(subject, f"{hook.source} runs at {hook.moment}.")
    return _last_failure(subject, hook.key) or running


def _last_failure(subject: str, key: str) -> Finding | None:
    if not (failure := recent_failure(key)):
        return None
    when = f"It last failed to check a call at {failure.at:%H:%M} UTC ({quote(failure.reason)})"
    return note(subject, f"{when}. Calls are denied while it fails, so see that it answers.")
