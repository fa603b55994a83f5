"""A team's configuration as a file that ``apply`` accepts."""

import io
import re
from typing import Any

from django.db import transaction
from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from signoff.accounts.models import Team
from signoff.accounts.teams import lock_team
from signoff.teamfile.entries import stored_entries
from signoff.teamfile.sections import sections

# Text that no version of YAML takes for a boolean, a number, a date or syntax.
_PLAIN = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[^\W\d_].*|\d+[dhms]\w*", re.I)


@transaction.atomic
def export_team(team: Team) -> str:
    lock_team(team)  # Half of another change could leave a reference dangling.
    blocks = [_dump({"team": team.name})]
    for key in sections():
        entries = stored_entries(team, key).items()
        if items := [entry if len(entry) > 1 else name for name, entry in entries]:
            blocks.append(_dump({key: items}))
    return "\n".join(blocks)


def _dump(data: dict[str, Any]) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = _Representer
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.default_flow_style = False
    yaml.width = 2**31  # Folded lines are hard to edit, and make noisy diffs.
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(data, stream := io.StringIO())
    return stream.getvalue()


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> Any:
        style = None if _PLAIN.fullmatch(text) and text.isprintable() else '"'
        lines = text.split("\n")
        if len(lines) > 1 and lines[0][:1].strip() and not text.endswith("\n\n"):
            style = "|" if all(line.isprintable() for line in lines) else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_items(self, items: list[Any]) -> Any:
        scalars = not any(isinstance(item, dict | list) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=scalars)


_Representer.add_representer(str, _Representer.represent_text)
_Representer.add_representer(list, _Representer.represent_items)
