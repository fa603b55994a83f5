"""The YAML parser's errors, in terms of what the person typed."""

import re

from ruamel.yaml.error import MarkedYAMLError

from signoff.teamfile.faults import Fault, printable

QUOTE_IT = "If it is meant as text, put the value in quotes."

# What copying and pasting leaves behind. The parser may stumble only on the line after it.
_LEFTOVERS = {
    r"^ *-?\xa0|:\xa0": "YAML does not take a no-break space for a space. Type an ordinary one.",
    r"^```": "Remove the Markdown fence around the file.",
    r"^\s*//": 'A comment starts with "#".',
}


def syntax_fault(error: MarkedYAMLError, text: str) -> Fault:
    """Without the library's excerpt of the line, which may hold a secret."""
    mark, problem = error.problem_mark, str(error.problem)
    lines = enumerate(text.split("\n")[: mark.line + 1], start=1)
    for number, line in [each for each in lines if each[1].strip(" \r")[:1] not in "#"][-2:]:
        for pattern, reason in _LEFTOVERS.items():
            if re.search(pattern, line):
                return Fault((), reason, line=number)
    if "end of stream" in problem or "could not find expected ':'" in problem:
        mark = error.context_mark or mark  # Where the unfinished thing began.
    if "'\\t'" in problem:
        reason = "YAML does not allow a tab here. Indent with spaces, and quote text that has tabs."
    elif "mapping values are not allowed" in problem:
        reason = 'Check the indentation here, and put any value that holds ": " in quotes.'
    elif "alias" in str(error.context):
        reason = f'YAML reads a leading "*" as an alias. {QUOTE_IT}'
    else:
        reason = f"This is not valid YAML: {printable(problem, 200)}."
        if error.context_mark and error.context_mark.line != mark.line:
            reason += f" Check what starts on line {error.context_mark.line + 1}."
    return Fault((), reason, line=mark.line + 1)
