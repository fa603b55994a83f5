"""The commands, variables, routes, tools and Python names that programs rely on, one line each."""

import argparse
import dataclasses
import importlib
import inspect
import re

from django.conf import settings
from django.core import management
from django.urls import get_resolver
from django.utils.module_loading import import_string

from agents import toolbox
from agents.tools.base import Tool
from signoff.environment import Environment
from signoff.limits import Limits

PYTHON_MODULES = ("signoff.tools", "signoff.hooks")
# The OpenAPI document has those under api/v1, and the others are for browsers.
_FOR_PROGRAMS = ("v1/", "ws/", "healthz", "readyz", "metrics")
_OWN_APPS = ("signoff", "agents", "approvals")


def interface():
    return sorted({*_commands(), *_variables(), *_routes(), *_tools(), *_python()})


def _commands():
    for name, app in management.get_commands().items():
        if app.partition(".")[0] in _OWN_APPS and name != "migrate":  # Its flags are Django's.
            parser = management.load_command_class(app, name).create_parser("signoff", name)
            yield from _usage(f"signoff {name}", parser)


def _usage(command, parser):
    """What a command requires is one line, so that requiring more takes that line away."""
    required = []
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                yield from _usage(f"{command} {name}", inner)
        elif action.help != argparse.SUPPRESS and action.dest != "help":
            names = action.option_strings or [action.metavar or action.dest.upper()]
            if action.required and action.nargs != "*":  # Python 3.11 calls those required.
                required.append(names[-1])
            for name in names:
                yield f"{command}: takes {name}"
                yield from (f"{command}: takes {name} {choice}" for choice in action.choices or ())
    yield f"{command}: needs {' '.join(required) or 'nothing'}"


class _Watched(dict):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.read = set()

    def get(self, name, default=None):
        self.read.add(name)
        return super().get(name, default)


def _variables():
    # The other variables of single sign-on are read only once these are set.
    environment = _Watched(
        {
            "SIGNOFF_OIDC_ISSUER": "https://id.example.com",
            "SIGNOFF_OIDC_CLIENT_ID": "signoff",
            "SIGNOFF_OIDC_CLIENT_SECRET": "secret",
            "SIGNOFF_PUBLIC_URL": "https://signoff.example.com",
        }
    )
    Environment.read(environment)
    yield from (f"variable {name}" for name in environment.read)
    yield from (
        f"variable SIGNOFF_LIMIT_{each.name.upper()}" for each in dataclasses.fields(Limits)
    )


def _routes():
    def paths(patterns, prefix=""):
        for each in patterns:
            path = prefix + re.sub("<.*?>", "ID", str(each.pattern))
            yield from paths(each.url_patterns, path) if hasattr(each, "url_patterns") else [path]

    sockets = [route for name in settings.SOCKET_ROUTES for route in import_string(name)]
    found = paths([*get_resolver().url_patterns, *sockets])
    return (f"route /{path}" for path in found if path.startswith(_FOR_PROGRAMS))


def _tools():
    """Team files name these, and the conditions of rules name their arguments."""
    yield from (f"tool {name}" for name in toolbox.RESERVED_NAMES - set(toolbox.PACKAGES.tools))
    groups = [value for value in vars(toolbox).values() if isinstance(value, tuple)]
    for tool in (each for group in groups for each in group if isinstance(each, Tool)):
        yield from (
            f"tool {tool.name}: takes {name}" for name in tool.schema.source.get("properties", ())
        )


def _python():
    for module in map(importlib.import_module, PYTHON_MODULES):
        for name in module.__all__:
            yield from _members(f"{module.__name__}.{name}", getattr(module, name))


def _members(path, thing):
    yield f"python {path}"
    if inspect.isfunction(thing):
        parameters = inspect.signature(thing).parameters.values()
        needed = [each.name for each in parameters if each.default is each.empty]
        yield f"python {path}: needs {' '.join(needed) or 'nothing'}"
        yield from (f"python {path}: takes {each.name}" for each in parameters)
    elif inspect.isclass(thing):
        own = [base for base in thing.__mro__ if base.__module__.partition(".")[0] in _OWN_APPS]
        for base in own:
            for name in {*inspect.get_annotations(base), *vars(base)}:
                if not name.startswith(("_", "model_")):
                    member = vars(base).get(name)
                    yield from _members(
                        f"{path}.{name}", member if inspect.isfunction(member) else 0
                    )
