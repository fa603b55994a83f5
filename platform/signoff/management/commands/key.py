from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from signoff import keys
from signoff.backup.installation import describe_database, require_installation
from signoff.db.migrating import prepare_database
from signoff.management.base import SignoffCommand, actions_of
from signoff.rotation import actions


class Command(SignoffCommand):
    help = "Replace one of the site's keys, while serving."

    def add_arguments(self, parser: CommandParser) -> None:
        add = actions_of(parser)
        rotate = add("rotate", "Make a new key. Every process uses it at once.")
        rotate.add_argument("name", choices=keys.NAMES)
        retire = add("retire", "Delete the old keys, a minute or more after a rotation.")
        retire.add_argument("name", choices=[keys.ENCRYPTION])

    def handle(self, *args: Any, action: str, name: str, **options: Any) -> None:
        keys.require_owner(settings.DATA_DIR)
        require_installation(action)
        prepare_database()
        if action == "retire":
            self.announce(f"Old keys deleted: {actions.retire_encryption_keys()}.")
        elif name == keys.SIGNING:
            actions.rotate_signing_key()
            self.announce("The signing key is new. Everyone has to sign in again.")
        elif name == keys.AUDIT:
            old, new = actions.rotate_audit_key()
            self.announce(f"Heads are now signed by {new}. Give this key to your auditors.")
            self.announce(f"Earlier exports and heads verify with {old}.")
        else:
            self._rotate_encryption_key()

    def _rotate_encryption_key(self) -> None:
        tally = actions.rotate_encryption_key()
        self.announce(f"The encryption key is new, for {describe_database()}.")
        self.announce(f"Secrets encrypted again: {tally.changed:,}.")
        if tally.unreadable:
            warning = f"Secrets that no key reads, left as they are: {tally.unreadable:,}."
            self.stderr.write(f"warning: {warning}", self.style.WARNING)
        self.announce("In a minute, run `signoff key retire encryption` to delete the old key.")
