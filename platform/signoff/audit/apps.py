from django.apps import AppConfig
from django.contrib.auth import signals


class AuditConfig(AppConfig):
    name = "signoff.audit"

    def ready(self) -> None:
        from signoff.audit import sign_ins

        signals.user_logged_in.connect(sign_ins.record_sign_in)
        signals.user_logged_out.connect(sign_ins.record_sign_out)
        signals.user_login_failed.connect(sign_ins.record_failure)
