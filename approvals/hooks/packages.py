"""Hooks that installed Python packages add, through an entry point group for each moment.

The group names the moment, so that it is known of a hook that cannot be loaded too.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from approvals.hooks.replies import HookFailed, objection
from approvals.hooks.threads import Threads
from approvals.policy.opinions import Opinion
from signoff.hooks import Ask, Deny, Moment, Options, ProposedCall

logger = logging.getLogger(__name__)

GROUP = "signoff.hooks"


@dataclass(frozen=True)
class PythonHook:
    name: str
    moment: Moment
    source: str
    options: Options = field(default_factory=Options)
    # None if it could not be loaded, and then ``fault`` says why.
    function: Callable[[Any], object] | None = None
    fault: str = ""
    threads: Threads = field(default_factory=Threads)

    @property
    def key(self) -> str:
        return f"{self.moment}:{self.name}:{self.source}"

    async def run(self, given: object) -> object:
        """Raises ``HookFailed``."""
        if self.function is None:
            raise HookFailed("It could not be loaded.")
        return await self.threads.run(self.name, self.function, given, self.options.timeout_seconds)

    async def ask(self, call: ProposedCall) -> Opinion:
        match await self.run(call):
            case None:
                return Opinion(hook=self.name, verdict="pass", reason="")
            case Deny(reason):
                return objection(self.name, "deny", reason)
            case Ask(reason):
                return objection(self.name, "ask", reason)
        raise HookFailed("It must return Deny, Ask or None.")


@dataclass(frozen=True)
class Installed:
    hooks: list[PythonHook]
    # Groups that look like ours and name no moment.
    misspelt: list[str]

    def at(self, moment: Moment) -> list[PythonHook]:
        return [hook for hook in self.hooks if hook.moment == moment]


def load_packages() -> Installed:
    points = entry_points()
    groups = {f"{GROUP}.{moment}": moment for moment in Moment}
    misspelt = sorted(g for g in points.groups if g.startswith("signoff.hook") and g not in groups)
    for group in misspelt:
        logger.error("The entry point group %s names no moment, so its hooks never run.", group)
    hooks = [
        _load(point, moment)
        for group, moment in groups.items()
        for point in sorted(points.select(group=group), key=lambda p: (p.name, p.value))
    ]
    return Installed(hooks, misspelt)


def _load(point: EntryPoint, moment: Moment) -> PythonHook:
    try:
        function = point.load()
        if not callable(function):
            raise TypeError("It must be a function.")
    except (Exception, SystemExit) as error:
        fault = f"{type(error).__name__}: {error}"
        logger.error("The hook at %s could not be loaded. %s", point.value, fault)
        return PythonHook(point.name, moment, point.value, fault=fault)
    options = getattr(function, "hook_options", Options())
    return PythonHook(point.name, moment, point.value, options, function)


INSTALLED = load_packages()
