"""Tools that act outside the kernel's own rows. These names are what a package of tools uses."""

from agents.tools.base import Arguments, OutcomeUnknown, Output, ToolContext, ToolError, tool

__all__ = ["Arguments", "OutcomeUnknown", "Output", "ToolContext", "ToolError", "tool"]
