from functools import cached_property
from typing import Any, cast

from django.db.models import QuerySet
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework.generics import GenericAPIView
from rest_framework.response import Response

from accounts.actors import Actor
from common.api.fields import Input, UserId


class NamedUser(Input):
    user_id = UserId(help_text="The end user whom the request is about.")


class ForUser(NamedUser):
    def validate(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Leave `user_id` out of what is read, since the view's actor carries it."""
        return {name: value for name, value in fields.items() if name != "user_id"}


class ActorAPIView(GenericAPIView):
    """The base of every API view. Give each method a docstring, which /api/docs shows as its description."""

    takes_json = True
    """False for a view that reads the body itself."""

    @property
    def filter_backends(self) -> list[type[DjangoFilterBackend]]:  # type: ignore[override]
        return [DjangoFilterBackend] if hasattr(self, "filterset_class") else []

    @cached_property
    def actor(self) -> Actor:
        """The key's actor, for the end user whom the address or the body names, so that no route can overlook them."""
        actor = cast(Actor, self.request.auth)
        has_json = self.request.method == "POST" and self.takes_json
        for source in (self.request.query_params, cast(dict[str, Any], self.request.data) if has_json else {}):
            for name in ("user_id", "userId"):
                if source.get(name) is not None:
                    actor = actor.for_user(NamedUser.read({"user_id": source[name]})["user_id"])
        return actor

    def page_of(self, rows: QuerySet[Any]) -> list[Any]:
        return list(self.paginate_queryset(self.filter_queryset(rows)) or [])

    def list_of(self, rows: QuerySet[Any]) -> Response:
        return self.get_paginated_response(self.get_serializer(self.page_of(rows), many=True).data)

    def get_serializer_context(self) -> dict[str, Any]:
        return {"actor": self.actor}
