from collections.abc import Iterator
from typing import Any

from django.contrib.auth import logout
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin

from accounts.actors import Actor
from accounts.sessions import SESSION_KEY, organisation_named_by
from common import lanes
from common.admission import Busy
from common.views import error_response, stale_form


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    """Closes every page to strangers, and gives the others `request.actor`. API views check keys instead."""

    def process_view(self, request: Any, view_func: Any, view_args: Any, view_kwargs: Any) -> HttpResponseBase | None:
        if not getattr(view_func, "login_required", True):
            return None
        if not request.user.is_authenticated:
            if request.htmx:
                # A redirect would swap the sign-in page over whatever was being typed.
                return JsonResponse({"error": "Your sign-in has expired."}, status=401)
            return self.handle_no_permission(request, view_func)

        request.memberships = list(request.user.memberships.select_related("organisation").order_by("created_at"))
        if not request.memberships:
            logout(request)
            return error_response(
                request, 403, "You are no longer a member of any organisation. Ask an admin for a link."
            )
        chosen = [m for m in request.memberships if str(m.organisation_id) == request.session.get(SESSION_KEY)]
        member = (chosen or request.memberships)[0]
        if (named := organisation_named_by(request)) and named != member.organisation_id.hex:
            if request.method != "GET":
                return stale_form(request)
            member = next((m for m in request.memberships if m.organisation_id.hex == named), None)
            if not member:
                return error_response(request, 403, "You are not a member of the organisation that this is for.")
        request.actor = Actor.for_member(member)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if hasattr(request, "actor"):
            add_never_cache_headers(response)
        return response


class DownloadTurnsMiddleware(MiddlewareMixin):
    """A file that is sent as it is made has a turn until the last of it has gone."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        actor = getattr(request, "actor", None) or getattr(request, "auth", None)
        if actor and isinstance(response, StreamingHttpResponse):
            pieces = _in_a_turn(actor, iter(response))
            try:
                next(pieces)
            except Busy as busy:
                return error_response(request, busy.status, busy.message)
            response.streaming_content = pieces
        return response


def _in_a_turn(actor: Actor, pieces: Iterator[bytes]) -> Iterator[bytes]:
    with lanes.DOWNLOADS.turn_for(actor.organisation.pk):
        yield b""  # Now it has the turn, and closing the response ends it.
        yield from pieces
