import json
from typing import Any

from signoff.management.base import SignoffCommand
from signoff.openapi.document import document


class Command(SignoffCommand):
    help = "Print the OpenAPI document of the REST API."

    def handle(self, *args: Any, **options: Any) -> None:
        self.announce(json.dumps(document(), indent=2))
