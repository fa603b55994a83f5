"""A delivery that a person can paste into a shell."""

import shlex

from agents.automation.models import Signature

_START = """\
secret={secret}
body="{{\\"text\\": \\"A test at $(date +%T)\\"}}"
"""
_SCRIPTS: dict[str, str] = {
    Signature.STANDARD: r"""now=$(date +%s); id="test-$now"
key=$(printf %s "${{secret#whsec_}}" | base64 -d | od -An -vtx1 | tr -d ' \n')
mac=$(printf %s "$id.$now.$body" |
  openssl dgst -sha256 -mac HMAC -macopt "hexkey:$key" -binary | base64)
curl {url} \
  -H "webhook-id: $id" -H "webhook-timestamp: $now" \
  -H "webhook-signature: v1,$mac" -d "$body"
""",
    Signature.GITHUB: r"""mac=$(printf %s "$body" | openssl dgst -sha256 -hmac "$secret" -r)
curl {url} \
  -H "X-GitHub-Delivery: test-$(date +%s)" \
  -H "X-Hub-Signature-256: sha256=${{mac%% *}}" -d "$body"
""",
}


def example_for(signature: str, url: str, secret: str) -> str:
    """Without the secret, it names a variable."""
    given = shlex.quote(secret) if secret else '"$TRIGGER_SECRET"'
    return (_START + _SCRIPTS[signature]).format(secret=given, url=shlex.quote(url))
