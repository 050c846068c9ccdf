"""Small pieces that every template may use without loading them."""

import json
from datetime import UTC, datetime, time, timedelta

from django import template
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from common.links import url_with
from common.zones import in_viewer_zone, spelled_out

register = template.Library()

UNITS = [("d", 86400), ("h", 3600), ("min", 60), ("s", 1)]
RECENT = timedelta(days=30)


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name)


register.simple_tag(url_with)


@register.simple_tag(takes_context=True)
def download_url(context: template.Context, route: str, **query: str) -> str:
    """An address that names the page's organisation, since another tab may switch the session to a different one."""
    return url_with(route, **query, organisation=context["actor"].organisation.pk.hex)


@register.filter
def duration(span: timedelta | None) -> str:
    """In its largest whole unit: "3 h"."""
    if span is None:
        return "–"
    seconds = int(abs(span.total_seconds()))
    return next((f"{seconds // size}\u00a0{unit}" for unit, size in UNITS if seconds >= size), "0\u00a0s")


@register.filter
def age(moment: datetime) -> str:
    return duration(timezone.now() - moment)


@register.filter
def exact(moment: datetime) -> SafeString:
    return _time(moment, spelled_out(in_viewer_zone(moment)))


@register.filter
def day_or_exact(moment: datetime) -> SafeString:
    """Only the day for midnight UTC, which was most likely given as a day. Otherwise the exact time."""
    return _time(moment, f"{moment.day} {moment:%b %Y}") if moment.time() == time.min else exact(moment)


@register.filter
def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


@register.filter
def ago(moment: datetime) -> SafeString:
    """Relative while that is easy to picture, with the exact time on hover."""
    elapsed = timezone.now() - moment
    if abs(elapsed) > RECENT:
        local = in_viewer_zone(moment)
        return _time(moment, f"{local.day} {local:%b %Y}")
    if abs(elapsed) < timedelta(minutes=1):
        return _time(moment, "just now")
    return _time(moment, f"{duration(elapsed)} ago" if elapsed > timedelta() else f"in {duration(elapsed)}")


@register.filter
def percent(fraction: float | None) -> str:
    if fraction is None:
        return "–"
    # Rounding up to 100% would claim a certainty that is not there.
    return f"{min(fraction, 0.99) if fraction < 1 else 1:.0%}"


def _time(moment: datetime, text: str) -> SafeString:
    in_utc = moment.astimezone(UTC)
    return format_html('<time datetime="{}" title="{}">{}</time>', in_utc.isoformat(), spelled_out(in_utc), text)
