from collections.abc import Mapping

from signoff.audit.summaries import Wording, of_account

WORDINGS: Mapping[str, Wording] = {
    "user.second_factor_added": of_account("turned on", "two-step sign-in"),
    "user.second_factor_removed": of_account("turned off", "two-step sign-in"),
    "user.second_factor_failed": Wording("Someone gave a wrong code for {username}"),
    "user.recovery_code_used": Wording("{who} used a recovery code"),
    "user.recovery_codes_renewed": Wording("{who} made new recovery codes"),
    "user.email_confirmed": of_account("confirmed", "email address"),
    "user.reset_requested": Wording("Someone asked to reset {username}'s password"),
    "user.identity_linked": Wording("{who} linked their account at {issuer}"),
    "user.identity_unlinked": Wording("{who} unlinked their account at {issuer}"),
    "member.kept": Wording(
        "{username} stays an admin against the identity provider's groups, as the only one"
    ),
}
