"""Lets probes and programs on this machine reach Tiebreak directly, beside its public address."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect, HttpResponseRedirect
from django.http.request import split_domain_port

from common.middleware import Handler
from common.views import FOR_PROGRAMS, PROBES


def admit_direct_callers(get_response: Handler) -> Handler:
    """Also does the redirect to HTTPS, for everyone else."""

    def admit(request: HttpRequest) -> HttpResponse:
        if request.path in PROBES:
            # An orchestrator calls by an address that nobody can list beforehand. No reply to it has a link.
            request.META["HTTP_HOST"] = "localhost"
        elif settings.SECURE_SSL_REDIRECT and not request.is_secure():
            host, path = request.get_host(), request.get_full_path()
            if split_domain_port(host)[0] not in settings.LOCAL_HOSTS or "HTTP_X_FORWARDED_PROTO" in request.META:
                return HttpResponsePermanentRedirect(f"https://{host}{path}")
            if not request.path.startswith(FOR_PROGRAMS):
                # This port has no TLS, and a browser keeps the session's cookie from it.
                return HttpResponseRedirect(settings.PUBLIC_URL + path)
        return get_response(request)

    return admit
