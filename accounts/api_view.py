from typing import Any, cast

from django.db.models import QuerySet
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework.generics import GenericAPIView
from rest_framework.response import Response

from accounts.actors import Actor


class ActorAPIView(GenericAPIView):
    """The base of every API view."""

    @property
    def filter_backends(self) -> list[type[DjangoFilterBackend]]:  # type: ignore[override]
        return [DjangoFilterBackend] if hasattr(self, "filterset_class") else []

    @property
    def actor(self) -> Actor:
        return cast(Actor, self.request.auth)

    def page_of(self, rows: QuerySet[Any]) -> list[Any]:
        return list(self.paginate_queryset(self.filter_queryset(rows)) or [])

    def list_of(self, rows: QuerySet[Any]) -> Response:
        return self.get_paginated_response(self.get_serializer(self.page_of(rows), many=True).data)

    def get_serializer_context(self) -> dict[str, Any]:
        return {"actor": self.actor}
