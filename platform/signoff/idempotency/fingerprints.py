"""Whether two requests are the same one, however a client spelt them."""

import hashlib

from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from signoff.api.bodies import read_json
from signoff.errors import Invalid
from signoff.formats.digests import canonical_json


def fingerprint_of(request: HttpRequest) -> str:
    """Keyed, because a body may hold a password, which a plain hash would let one guess at."""
    text = canonical_json([request.path, dict(request.GET.lists()), _content(request)])
    return salted_hmac("signoff.fingerprint", text, algorithm="sha256").hexdigest()


def _content(request: HttpRequest) -> object:
    if request.content_type == "multipart/form-data":  # Its boundary is new each time.
        return [dict(request.POST.lists()), _files(request)]
    try:
        return read_json(request)
    except Invalid:
        return hashlib.sha256(request.body).hexdigest()


def _files(request: HttpRequest) -> list[tuple[str, str | None, str]]:
    found = []
    for field in sorted(request.FILES):
        for file in request.FILES.getlist(field):
            content = hashlib.sha256()
            for chunk in file.chunks():
                content.update(chunk)
            file.seek(0)
            found.append((field, file.name, content.hexdigest()))
    return found
