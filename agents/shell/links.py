"""Unlike the file tools, a command follows links. So a path may not be the file that it names."""

from agents.tools.base import Caller
from agents.workspaces.descent import Kind, Missing
from agents.workspaces.places import Workspace, workspace_of
from signoff.errors import Problem


def links_among(caller: Caller, paths: set[str]) -> set[str]:
    """Those that are links or lead through one, and those of which that cannot be told."""
    try:
        workspace = workspace_of(caller.team_id, caller.user_id)
    except Problem:
        return paths
    return {path for path in paths if _leads_through_link(workspace, path)}


def _leads_through_link(workspace: Workspace, path: str) -> bool:
    try:
        return workspace.entry(path).kind == Kind.LINK
    except Missing:
        return False
    except Problem:
        return True
