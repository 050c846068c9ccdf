"""Settings come from the environment, and then from the stack that runs in TIEBREAK_HOME. See docs/operations.md."""

import os
from pathlib import Path

import platformdirs
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from common.cores import usable_cores
from common.logs import unavailable_is_a_warning
from common.proxies import parse_proxies
from memory_project.database import database_settings
from memory_project.home import Home
from memory_project.redis_url import with_certificate_check
from memory_project.setting_checks import Environment, check_sign_on, host_of, switch
from transfer.limits import MAX_FILES

HOME = Home.locate()
env = Environment(HOME.running_stack() | {name: value for name, value in os.environ.items() if value})

# A checkout keeps templates and static files beside this package; a wheel keeps them inside it.
PACKAGE_DIR = Path(__file__).resolve().parent
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

# Tiebreak

PUBLIC_URL = env.str("TIEBREAK_PUBLIC_URL", "http://127.0.0.1:8000").rstrip("/")
REQUESTS_PER_MINUTE = env.int("TIEBREAK_RATE_LIMIT", 12_000)
METRICS_TOKEN = env.str("TIEBREAK_METRICS_TOKEN", "")
EMBEDDING_MODEL = env.str("TIEBREAK_EMBEDDING_MODEL", "Xenova/all-MiniLM-L6-v2")
MODEL_CACHE = platformdirs.user_cache_path("tiebreak") / "models"
GEMINI_API_KEY = env.str("GEMINI_API_KEY", "")
GEMINI_MODEL = env.str("TIEBREAK_GEMINI_MODEL", "gemini-3.5-flash-lite")
GEMINI_BASE_URL = env.str("GOOGLE_GEMINI_BASE_URL", "")
GEMINI_TIMEOUT_SECONDS = env.float("TIEBREAK_GEMINI_TIMEOUT", 10)
GEMINI_THINKING = env.str("TIEBREAK_GEMINI_THINKING", "").strip().lower()
GEMINI_ON_VERTEX = switch(env, "TIEBREAK_GEMINI_VERTEX", default=False)
VERTEX_PROJECT = env.str("TIEBREAK_VERTEX_PROJECT", "")
VERTEX_LOCATION = env.str("TIEBREAK_VERTEX_LOCATION", "global")
VERTEX_CREDENTIALS = env.str("TIEBREAK_VERTEX_CREDENTIALS", "")
OPENAI_BASE_URL = env.str("TIEBREAK_OPENAI_BASE_URL", "").strip()
OPENAI_MODEL = env.str("TIEBREAK_OPENAI_MODEL", "").strip()
OPENAI_API_KEY = env.str("TIEBREAK_OPENAI_API_KEY", "").strip()
OPENAI_TIMEOUT_SECONDS = env.float("TIEBREAK_OPENAI_TIMEOUT", 30)
_HAS_GEMINI = bool(GEMINI_API_KEY or GEMINI_ON_VERTEX)
JUDGE = env.str("TIEBREAK_JUDGE", "gemini" if _HAS_GEMINI else "local")
# The local judge needs cores, and one more check keeps them busy. Any other judge is taken to wait on a server.
CHECKS_AT_ONCE = max(env.int("TIEBREAK_CHECKS_AT_ONCE", min(usable_cores() + 1, 8) if JUDGE == "local" else 8), 1)
BATCH_SECONDS = env.float("TIEBREAK_BATCH_SECONDS", 30)
WEBHOOK_ALLOW = env.list("TIEBREAK_WEBHOOK_ALLOW", default=[])
JUDGE_BASE_MODEL = env.str("TIEBREAK_JUDGE_MODEL", "")

# Gemini's key may be in the environment for another program, and these judges are chosen to say where text goes.
_USUAL_WRITER = {"local": "none", "openai": "openai"}.get(JUDGE, "gemini" if _HAS_GEMINI else "none")
SUMMARY_WRITER = env.str("TIEBREAK_SUMMARY_WRITER", _USUAL_WRITER)
if SUMMARY_WRITER not in ("none", "gemini", "openai"):
    raise ImproperlyConfigured("TIEBREAK_SUMMARY_WRITER must be none, gemini or openai.")
if SUMMARY_WRITER == "gemini" and not _HAS_GEMINI:
    raise ImproperlyConfigured("TIEBREAK_SUMMARY_WRITER=gemini needs GEMINI_API_KEY or TIEBREAK_GEMINI_VERTEX.")

# Django

SECRET_KEY = env.str("TIEBREAK_SECRET_KEY", "") or HOME.secret("django")
DEBUG = env.bool("TIEBREAK_DEBUG", False)
# Where the command line reaches `tiebreak up`, whatever its public address is.
_LOCAL_URL = HOME.running_stack().get("LOCAL_URL", "http://127.0.0.1:8000")
LOCAL_HOSTS = ["localhost", "127.0.0.1", "[::1]", host_of(_LOCAL_URL)]
ALLOWED_HOSTS = [*LOCAL_HOSTS, host_of(PUBLIC_URL)]
ALLOWED_HOSTS += map(str.strip, env.list("TIEBREAK_ALLOWED_HOSTS", default=[]))
ROOT_URLCONF = "memory_project.urls"
WSGI_APPLICATION = "memory_project.wsgi.application"
APPEND_SLASH = False
TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATA_UPLOAD_MAX_MEMORY_SIZE = 8 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FILES = MAX_FILES
DATA_UPLOAD_MAX_NUMBER_FIELDS = 4 * MAX_FILES  # Each file of an import comes with three.

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "common",
    "accounts",
    "webhooks",
    "memories",
    "notices",
    "policies",
    "conflicts",
    "insights",
    "transfer",
    "compat.agentmem",
    "compat.memanto",
]

MIDDLEWARE = [
    "common.middleware.observe_requests",
    "common.middleware.drain_refused_bodies",
    "common.hosts.admit_direct_callers",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "common.zones.use_viewer_zone",
    "common.middleware.RefusalMiddleware",
    "accounts.middleware.SignInRequiredMiddleware",
    "accounts.middleware.DownloadTurnsMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "memory_project.navigation.navigation",
            ],
            "builtins": ["common.templatetags.ui", "django.contrib.humanize.templatetags.humanize"],
        },
    }
]
FORM_RENDERER = "common.forms.FormRenderer"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
# Serving from the source folders spares every installation a collectstatic step.
WHITENOISE_USE_FINDERS = True

# Database and broker

# A web process has hundreds of threads, which share a pool. Together the pools leave 36 of PostgreSQL's default 100
# connections to the other workers and to commands.
if (_WEB_WORKERS := env.int("TIEBREAK_WEB_WORKERS", 1)) < 1:
    raise ImproperlyConfigured("TIEBREAK_WEB_WORKERS must be 1 or more.")
_WEB_CONNECTIONS = env.int("TIEBREAK_WEB_CONNECTIONS", min(max(64 // _WEB_WORKERS, 4), 24))
_IS_WEB = env.str("SERVER_SOFTWARE", "").startswith("gunicorn/")
# With no stack running, the fallback lets commands that need no database work, and fails clearly for the others.
DATABASE_URL = env.str("DATABASE_URL", "postgresql:///tiebreak?host=/tiebreak-is-stopped")
DATABASES = {"default": database_settings(DATABASE_URL, pool_size=_WEB_CONNECTIONS if _IS_WEB else 0)}
TRANSACTION_POOLING = switch(env, "TIEBREAK_TRANSACTION_POOLING", default=False)
if TRANSACTION_POOLING:
    DATABASES["default"]["ENGINE"] = "common.transaction_pooling"

REDIS_URL = with_certificate_check(env.str("REDIS_URL", "unix:///tiebreak-is-stopped"))
# Short time-outs keep writes fast while the broker is down.
REDIS_TIMEOUTS = {"socket_connect_timeout": 1, "socket_timeout": 2}
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL,
        "KEY_PREFIX": "tiebreak",
        "OPTIONS": REDIS_TIMEOUTS,
    }
}

CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://", 1)
CELERY_BROKER_TRANSPORT_OPTIONS = REDIS_TIMEOUTS
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "detection"
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_TASK_ROUTES = {"webhooks.tasks.*": {"queue": "delivery"}}

# Sign-in and security

OIDC_ISSUER = env.str("TIEBREAK_OIDC_ISSUER", "").strip()
OIDC_CLIENT_ID = env.str("TIEBREAK_OIDC_CLIENT_ID", "").strip()
OIDC_CLIENT_SECRET = env.str("TIEBREAK_OIDC_CLIENT_SECRET", "").strip()
PASSWORDS = switch(env, "TIEBREAK_PASSWORDS", default=True)
MANAGE_ORGANISATIONS = switch(env, "TIEBREAK_MANAGE_ORGANISATIONS", default=False)
check_sign_on(issuer=OIDC_ISSUER, client_id=OIDC_CLIENT_ID, passwords=PASSWORDS)

AUTH_USER_MODEL = "accounts.User"
# A session lasts only while its backend is listed, so turning passwords off ends those that began with one.
AUTHENTICATION_BACKENDS = ["django.contrib.auth.backends.ModelBackend"] if PASSWORDS else []
AUTHENTICATION_BACKENDS += ["accounts.backends.WithoutPassword"]
LOGIN_URL = "sign-in"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
CSRF_FAILURE_VIEW = "common.views.stale_form"
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
# `tiebreak up` listens on loopback, so a proxy in front of it calls from there, and nobody on the network can.
TRUSTED_PROXIES = parse_proxies(env.list("TIEBREAK_TRUSTED_PROXIES", default=["127.0.0.0/8", "::1"]))

if PUBLIC_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [""]  # `common.hosts` redirects instead, as it has exceptions that go by host.
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "object-src": [NONE],
    }
}

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["accounts.authentication.ApiKeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["accounts.authentication.HasApiKey"],
    "DEFAULT_THROTTLE_CLASSES": ["accounts.authentication.PerKeyThrottle"],
    "DEFAULT_PARSER_CLASSES": ["common.api.parsers.BoundedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "common.api.parsers.AlwaysJSON",
    "DEFAULT_PAGINATION_CLASS": "common.api.pagination.NextOnlyPagination",
    "DEFAULT_SCHEMA_CLASS": "common.api.schema.SchemaWithErrors",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "common.api.errors.handle_exception",
    "UNAUTHENTICATED_USER": None,
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    # An error may echo a lone surrogate, which has no UTF-8 form but can be escaped.
    "UNICODE_JSON": False,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Tiebreak",
    "DESCRIPTION": "Write and recall agents' memories, and settle the contradictions between them.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    # Several models have a `status`, `role` or `action`, so the default hook, which names choices, is left out.
    "POSTPROCESSING_HOOKS": ["memory_project.api_examples.add_examples"],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"discreet": {"()": "common.logs.DiscreetFormatter"}},
    "filters": {"unavailable": {"()": "django.utils.log.CallbackFilter", "callback": unavailable_is_a_warning}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["console"], "level": env.str("TIEBREAK_LOG_LEVEL", "WARNING").upper()},
    "loggers": {
        # A 4xx is the caller's business.
        "django.request": {"level": "ERROR", "filters": ["unavailable"]},
        # Below this level, these would log queries, prompts, sign-on secrets or webhook addresses.
        **{
            name: {"level": "WARNING"}
            for name in ("authlib", "django.db", "google_genai", "httpcore2", "httpx2", "urllib3")
        },
    },
}

MISSPELT_VARIABLES = env.misspelt()  # Last, once every setting has been read.
