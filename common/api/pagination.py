from typing import Any

from django.core import signing
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from common import keyset
from common.errors import Invalid


class NextOnlyPagination(CursorPagination):
    """Newest first, unless the view sets `ordering`.

    DRF's own cursor holds the first column and an offset among ties, and goes round in circles past 1,000 of those.
    This one holds the last row's whole place.
    """

    page_size = 50
    page_size_query_param = "limit"
    max_page_size = 500

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        ordering = getattr(view, "ordering", ("-created_at", "pk"))
        signer = signing.Signer(salt=f"cursor {queryset.model._meta.label} {ordering}")
        if cursor := request.query_params.get(self.cursor_query_param):
            try:
                queryset = queryset.filter(keyset.after(signer.unsign_object(cursor), ordering))
            except signing.BadSignature:
                raise Invalid.field("cursor", "Use the `next` link of the previous page as it is.") from None
        size = self.get_page_size(request) or self.page_size
        rows = list(queryset.order_by(*ordering)[: size + 1])
        self._next = None
        if len(rows) > size:
            cursor = signer.sign_object([str(value) for value in keyset.place_of(rows[size - 1], ordering)])
            self._next = replace_query_param(request.build_absolute_uri(), self.cursor_query_param, cursor)
        return rows[:size]

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self._next})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        return {
            "type": "object",
            "required": ["results", "next"],
            "properties": {"results": schema, "next": {"type": "string", "format": "uri", "nullable": True}},
        }
