"""What a session has used since its last reply, so that its replies add up to the whole."""

from typing import Any

from django.db.models import Sum

from agents.completions.models import Exchange
from agents.models import ModelCall

_COUNTED = ("input_tokens", "output_tokens", "cached_tokens")


def usage_until_now(exchange: Exchange) -> dict[str, Any]:
    """A reply's ``usage``, and the ``totals`` from which the next one counts."""
    calls = ModelCall.objects.filter(session=exchange.session_id, billable=True)
    totals = calls.aggregate(**{f"{name}_sum": Sum(name, default=0) for name in _COUNTED})
    earlier = Exchange.objects.filter(session=exchange.session_id, id__lt=exchange.id)
    last_reply = earlier.order_by("-id").values_list("reply", flat=True).first()
    before = last_reply["totals"] if last_reply else {}
    read, written, cached = (max(total - before.get(name, 0), 0) for name, total in totals.items())
    usage = {
        "prompt_tokens": read,
        "completion_tokens": written,
        "total_tokens": read + written,
        "prompt_tokens_details": {"cached_tokens": cached},
    }
    return {"usage": usage, "totals": totals}
