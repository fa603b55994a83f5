from datetime import datetime

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from rest_framework.request import Request
from rest_framework.response import Response

from agents.extras.provenance import describe_source
from approvals.audit.receipts import Receipt, access_entries, build_receipt
from approvals.audit.wordings import FINDINGS
from approvals.gate.explaining import summarise
from signoff.accounts.access import member_required
from signoff.accounts.models import Member
from signoff.api.operations import operation
from signoff.api.views import ApiView
from signoff.audit.erasing import Reason
from signoff.audit.views import rows_of


class OneReceipt(ApiView):
    @operation("get_receipt", Receipt)
    def get(self, request: Request, id: str) -> Response:
        """Get a call's receipt.

        Who asked for it, which rules applied, who approved it and how it ended, from the audit
        trail.
        """
        return Response(build_receipt(access_entries(self.member, id)))


@never_cache
@require_safe
@member_required
def receipt_page(request: HttpRequest, member: Member, call_id: str) -> HttpResponse:
    entries = access_entries(member, call_id)
    receipt = build_receipt(entries)
    effect, basis, finding = receipt["effect"], receipt["basis"], receipt["finding"]
    source = receipt["source"]
    context = {
        "receipt": receipt,
        "status": (receipt["status"] or "erased").replace("_", " ").capitalize(),
        "verdict": effect
        and basis
        and summarise(effect, basis, receipt["rules"], receipt["profile"] or ""),
        "hook_asked": any(opinion["verdict"] == "ask" for opinion in receipt["hooks"]),
        "finding": finding and FINDINGS[finding["finding"]],
        "comes_from": source and describe_source(source, receipt["label"], receipt["origin"]),
        "rows": rows_of(entries),
        "erasures": [
            (len(each["entries"]), datetime.fromisoformat(each["at"]), Reason(each["reason"]).label)
            for each in receipt["erasures"]
        ],
    }
    return render(request, "audit/receipt.html", context)
