"""Settings. An operator changes them through the environment: see docs/configuration.md."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.http.request import split_domain_port
from django.utils.functional import lazy

from signoff.admin import look
from signoff.backends.databases import postgresql_settings, sqlite_settings
from signoff.environment import Environment
from signoff.keys import SIGNING, read_keys
from signoff.limits import Limits
from signoff.mail.config import MailServer
from signoff.monitoring.logs import MONITORING_PATHS
from signoff.signin.config import Provider

_environment = Environment.read(os.environ)
_package = Path(__file__).resolve().parent

# Signoff

DATA_DIR: Path = _environment.data_dir
LEASE_SECONDS: float = _environment.lease_seconds
LIMITS: Limits = Limits.from_environment(os.environ)
PUBLIC_URL: str = _environment.public_url  # An origin without a trailing slash, or "".
MAIL_SERVER: MailServer | None = _environment.mail_server
FETCH_PRIVATE_HOSTS: frozenset[tuple[str, int]] = _environment.fetch_private_hosts
REDIS_URL: str = _environment.redis_url  # "" in the embedded shape.
SHELL_SANDBOX: bool = _environment.shell_sandbox
DATABASE_THREADS = 4  # The kernel's threads. Each keeps one connection.
WORKER_CAPACITY = 250  # Sessions that one process runs at once. One user can have 200 of them.
# How long running tools may take to finish when a process stops.
DRAIN_SECONDS: float = _environment.drain_seconds
EVENT_LISTENERS = [
    "agents.goals.pursuit.pursue",
    "approvals.notifications.listener.notify_of_requests",
    "approvals.notifications.goals.notify_of_goal",
    "approvals.webhooks.listener.queue_deliveries",
    "approvals.hooks.listener.queue_for_hooks",
    "approvals.inbox.feed.announce_to_inboxes",
    "approvals.audit.listener.record_events",
    "agents.automation.running.settle_runs",
]
COMMANDS = [
    "agents.planning.command.PLAN",
    "agents.forking.command.FORK",
    "agents.commands.builtins.COMPACT",
    "agents.commands.builtins.HELP",
    "agents.commands.builtins.MODEL",
    "agents.commands.builtins.STOP",
    "agents.commands.builtins.USAGE",
    "agents.rewinding.command.REWIND",
    "agents.goals.command.GOAL",
]
FORK_GUARDS = ["approvals.retention.erasing.refuse_fork"]
FORK_LISTENERS = ["agents.planning.rewinding.plan_fork"]
INPUT_ANNOTATORS = [
    "agents.rewinding.prompting.tell_of_rewinds",
    "agents.forking.prompting.tell_of_fork",
    "agents.memory.prompting.open_with_notes",
    "agents.skills.prompting.run_named_skills",
]
REWIND_LISTENERS = [
    "agents.planning.rewinding.rewind_plan",
    "agents.goals.pursuit.follow_rewind",
]
# Called after a restore that is not a planned move. Each returns a line for the operator.
RESTORE_LISTENERS = [
    "agents.kernel.restoring.doubt_waiting_calls",
    "agents.automation.restoring.skip_missed_ticks",
    "approvals.config.restoring.pull_brakes",
    "signoff.outbox.restoring.fail_unsent",  # Last: the others add to the outboxes.
]
API_EVENTS = ["agents.api.event_types.EVENTS", "approvals.api.event_types.EVENTS"]
WEBHOOK_PAYLOAD = "approvals.webhooks.payloads.Payload"
AUDIT_WORDINGS = [
    "agents.workspaces.actions.WORDINGS",
    "signoff.audit.summaries.WORDINGS",
    "signoff.signin.wordings.WORDINGS",
    "signoff.backup.records.WORDINGS",
    "signoff.rotation.actions.WORDINGS",
    "approvals.audit.wordings.WORDINGS",
    "approvals.webhooks.actions.WORDINGS",
    "agents.mcp.wordings.WORDINGS",
    "agents.memory.actions.WORDINGS",
    "agents.rewinding.actions.WORDINGS",
    "agents.skills.actions.WORDINGS",
    "agents.sharing.actions.WORDINGS",
    "agents.goals.standing.WORDINGS",
    "agents.forking.actions.WORDINGS",
    "agents.automation.records.WORDINGS",
    "approvals.retention.actions.WORDINGS",
]
AGENTS_GATE = "approvals.gate.rule_gate.RuleGate"
AUTOMATION_NOTIFIER = "approvals.notifications.automations.pass_on"
# They stop in reverse order, so notices go out while the kernel drains.
SERVICES = [
    "approvals.notifications.sending.Notifier",
    "approvals.webhooks.sending.WebhookSender",
    "approvals.hooks.running.HookRunner",
    "agents.mcp.service.McpService",
    "agents.kernel.service.KernelService",
    "signoff.process.chores.Chores",
]
# Functions, and the seconds between their calls.
CHORES: dict[str, float] = {
    "agents.automation.chores.run_due_schedules": 1,
    "agents.automation.chores.pause_what_cannot_run": 15,
    "agents.automation.chores.forget_old_runs": 3600,
    "signoff.idempotency.attempts.forget_old_attempts": 600,
    "agents.sharing.departures.finish_departures": 5,
    "approvals.webhooks.trimming.trim_deliveries": 300,
    "approvals.hooks.failures.forget_old_failures": 3600,
    "agents.deleting.shredding.shred_deleted": 10,
    "approvals.retention.erasing.go_on_erasing": 5,
    "approvals.retention.expiring.delete_due_sessions": 60,
    "approvals.retention.expiring.erase_old_entries": 600,
    "approvals.retention.pruning.prune": 3600,
}

# Operations

METRICS_TOKEN: str = _environment.metrics_token  # "" while metrics are off.
WORKER_ADDRESS: tuple[str, int] | None = _environment.worker_address
SANDBOX_CHECK = "agents.shell.doctor.check_sandbox"  # Unlike the others, it needs no database.
DOCTOR_CHECKS = [
    "signoff.signin.doctor.check_sign_in",
    "agents.doctor.check_models",
    "agents.doctor.check_tools",
    "agents.doctor.check_packages",
    "agents.mcp.doctor.check_servers",
    "approvals.notifications.doctor.check_email",
    "approvals.notifications.doctor.check_channels",
    "approvals.webhooks.doctor.check_webhooks",
    "approvals.hooks.doctor.check_hooks",
]
# Each module declares its metrics, and has ``site_gauges()`` to read some from the database.
METRIC_MODULES = ["agents.telemetry.metrics", "approvals.metrics"]
TELEMETRY_SINKS: list[str] = []
if METRICS_TOKEN:
    TELEMETRY_SINKS.append("agents.telemetry.metrics.MetricsSink")
if _environment.tracing:
    TELEMETRY_SINKS.append("agents.telemetry.spans.SpanSink")
if TELEMETRY_SINKS:
    EVENT_LISTENERS.append("agents.telemetry.recorder.note_endings")
if _environment.log_level in ("DEBUG", "INFO"):
    EVENT_LISTENERS.append("agents.telemetry.turn_log.log_ended_turns")

# Applications

INSTALLED_APPS = [
    "signoff",
    "signoff.accounts",
    "signoff.audit",
    "signoff.signin",
    "signoff.idempotency",
    "agents",
    "agents.memory",
    "agents.skills",
    "agents.workspaces",
    "agents.attachments",
    "agents.sending",
    "agents.checkpoints",
    "agents.completions",
    "agents.mcp",
    "agents.listing",
    "agents.sharing",
    "agents.goals",
    "agents.automation",
    "approvals",
    "approvals.notifications",
    "approvals.webhooks",
    "approvals.hooks",
    "approvals.retention",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "django_htmx",
    "unfold.apps.BasicAppConfig",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "signoff.middleware.ContentSecurityPolicyMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "signoff.middleware.HostMiddleware",
    "signoff.admin.middleware.AdminMiddleware",
    "signoff.middleware.ProblemMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "signoff.middleware.one_thread_middleware",
]
ROOT_URLCONF = "signoff.urls"
ADMIN_MODULES = [
    "signoff.admin.accounts",
    "agents.admin",
    "approvals.admin",
    "approvals.retention.admin",
]
UNFOLD = look.UNFOLD
SOCKET_ROUTES = ["agents.routing.urlpatterns", "approvals.web.socket.urlpatterns"]
TIME_ZONE = "UTC"
USE_I18N = False

# A wheel carries the templates inside the package. A checkout has them at its top.
_templates = _package / "templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_templates if _templates.is_dir() else _package.parents[1] / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "signoff.accounts.access.member_context",
            ]
        },
    }
]
STATIC_URL = "/static/"

# Storage

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES = {
    "default": postgresql_settings(
        _environment.database_url, lease_seconds=LEASE_SECONDS, threads=DATABASE_THREADS
    )
    if _environment.database_url
    else sqlite_settings(DATA_DIR / "signoff.sqlite3")
}
CACHES: dict[str, Any]
CHANNEL_LAYERS: dict[str, Any]
if REDIS_URL:
    CACHES = {
        "default": {
            "BACKEND": "signoff.backends.cache.OptionalRedisCache",
            "LOCATION": REDIS_URL,
            "KEY_PREFIX": "signoff",
        }
    }
    CHANNEL_LAYERS = {
        "default": {
            "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
            "CONFIG": {"hosts": [REDIS_URL]},
        }
    }
else:
    CACHES = {
        "default": {
            "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
            "OPTIONS": {"MAX_ENTRIES": 20_000},
        }
    }
    CHANNEL_LAYERS = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}

# Security

DEBUG = False
# Read at each use, so that a rotation needs no restart and reading the settings writes nothing.
SECRET_KEY = lazy(lambda: read_keys(DATA_DIR, SIGNING)[0], str)()
# Room for a message of the largest size in which JSON escapes every byte.
DATA_UPLOAD_MAX_MEMORY_SIZE = 6 * LIMITS.message_bytes + 65_536
CSRF_FAILURE_VIEW = "signoff.web.views.csrf_failure"
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
# django-unfold runs on Alpine, which evaluates attributes, and it writes styles into its pages.
ADMIN_CONTENT_SECURITY_POLICY = (
    f"{CONTENT_SECURITY_POLICY}; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline'"
)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(split_domain_port(urlsplit(PUBLIC_URL).netloc)[0])
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https:"):
    CSRF_COOKIE_SECURE = SESSION_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    # A supervisor or a scraper asks each process directly, past the proxy that speaks TLS.
    SECURE_REDIRECT_EXEMPT = [f"^{path.removeprefix('/')}$" for path in MONITORING_PATHS]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # HSTS preloading enters a whole domain into browsers for good. Only its owner can decide that.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

# Accounts

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 10},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
OIDC: Provider | None = _environment.oidc
PASSWORDS: bool = _environment.passwords  # While they are off, operators keep theirs.
TRUSTED_PROXIES = _environment.trusted_proxies
CHORES["signoff.signin.throttle.forget_old_attempts"] = 3600
if MAIL_SERVER:
    SERVICES.insert(0, "signoff.signin.postman.Postman")
ACCOUNT_ADAPTER = "signoff.signin.adapters.AccountAdapter"
ACCOUNT_FORMS = {
    "login": "signoff.signin.forms.SignInForm",
    "change_password": "signoff.signin.forms.ChangePasswordForm",
}
# See signoff.signin.throttle.
ACCOUNT_RATE_LIMITS = {"login": None, "login_failed": None, "change_password": None}
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_LOGIN_METHODS = {"username"}
ACCOUNT_PRESERVE_USERNAME_CASING = False
ACCOUNT_SESSION_REMEMBER = True
MFA_ADAPTER = "signoff.signin.adapters.SecondFactorAdapter"
MFA_FORMS = {
    "authenticate": "signoff.signin.forms.CodeForm",
    "reauthenticate": "signoff.signin.forms.CodeAgainForm",
}
MFA_RECOVERY_CODES_SHOW_ONCE = True
MFA_TOTP_ISSUER = "Signoff"
MFA_TOTP_TOLERANCE = 1
SOCIALACCOUNT_ADAPTER = "signoff.signin.oidc.SocialAdapter"

# Logs

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"()": "signoff.monitoring.logs.RedactingFormatter"},
        "json": {"()": "signoff.monitoring.logs.JsonFormatter"},
    },
    "filters": {"has_traceback": {"()": "signoff.monitoring.logs.HasTraceback"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": _environment.log_format}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        **{name: {"level": _environment.log_level} for name in ("signoff", "agents", "approvals")},
        # The access log has the refusals already, and nobody is mailed about errors.
        "django": {"handlers": [], "level": "ERROR"},
        "django.request": {"filters": ["has_traceback"]},
        # It would log a traceback each second that Redis is away. ``signoff.push`` says it briefly.
        "channels_redis.pubsub": {"level": "CRITICAL"},
        # It quotes servers' addresses and answers, which may hold secrets.
        "mcp": {"level": "CRITICAL"},
    },
}
