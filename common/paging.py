from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest

PAGE_SIZE = 50


def requested_page(request: HttpRequest, rows: Any, *, size: int = PAGE_SIZE, count: int | None = None) -> Page:
    """The page of a queryset or a list that the address names, for templates/parts/pager.html."""
    paginator = Paginator(rows, size)
    if count is not None:  # The caller has counted already.
        paginator.count = count
    return paginator.get_page(request.GET.get("page"))
