import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import MAXYEAR, MINYEAR, date, datetime
from typing import Any

from django import forms
from django.db import OperationalError
from django.forms.renderers import TemplatesSetting
from django.utils import timezone

from common.api.fields import YEARS, Moment
from common.errors import Forbidden, Invalid, NotFound, Refusal, WrongState
from common.filters import day_bounds
from common.zones import viewer_zone

logger = logging.getLogger(__name__)


class FormRenderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


class Form(forms.Form):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.label_suffix = ""

    def valid_data(self) -> dict[str, Any]:
        """The cleaned data, or else a refusal. For a form of buttons and tick boxes, which cannot show errors."""
        if not self.is_valid():
            raise Invalid(" ".join(str(message) for messages in self.errors.values() for message in messages))
        return self.cleaned_data

    @contextmanager
    def catching_refusals(self) -> Iterator[None]:
        """Show a service's refusal or failure on the form, so that what was typed stays in it."""
        try:
            yield
        except (Forbidden, NotFound):
            raise
        except WrongState as refusal:
            self.add_error(None, f"{refusal.message} What you sent was not applied.")
        except Refusal as refusal:
            for name, messages in refusal.details.get("fields", {None: [refusal.message]}).items():
                self.add_error(name if name in self.fields else None, messages)
        except OperationalError:
            raise  # Without a database the page cannot be drawn again.
        except Exception:
            logger.exception("A form could not be processed.")
            self.add_error(None, "Something went wrong on the server. See whether it took effect, and then try again.")


class IdsField(forms.Field):
    """The values of a list's tick boxes."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[Any]:
        return [forms.UUIDField().clean(item) for item in value or []]


class LongText(forms.CharField):
    """A textarea without `maxlength`, with which a browser would cut a long paste short and say nothing."""

    def __init__(self, *, rows: int, placeholder: str = "", **options: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows, "dir": "auto", "placeholder": placeholder}), **options)

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {}

    def to_python(self, value: Any) -> str | None:
        return super().to_python(value.replace("\r\n", "\n") if value else value)


class DayField(forms.DateField):
    """A UTC day, in the browser's own picker."""

    widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")
    input_formats = ["%Y-%m-%d"]
    default_error_messages = {"invalid": "Give a real day, as YYYY-MM-DD."}

    def validate(self, day: date | None) -> None:
        super().validate(day)
        if day and day.year not in YEARS:
            raise forms.ValidationError(Moment.default_error_messages["range"])


class MinuteField(forms.DateTimeField):
    """A time in the viewer's zone, as the pages show them."""

    widget = forms.DateTimeInput({"type": "datetime-local"})
    default_error_messages = {"invalid": "Give a real time, as YYYY-MM-DD HH:MM."}

    def __init__(self, label: str) -> None:
        super().__init__(label=f"{label} ({viewer_zone.get().key.replace('_', ' ')})", required=False)

    def to_python(self, value: Any) -> datetime | None:
        with timezone.override(viewer_zone.get()):
            moment = super().to_python(value)
        # At the calendar's ends, a time cannot be converted to UTC.
        if moment and not MINYEAR < moment.year < MAXYEAR:
            raise forms.ValidationError(self.error_messages["invalid"])
        return moment


def start_of(day: date | None, *, unless_day_of: datetime | None = None) -> datetime | None:
    """The first moment of a UTC day, or `unless_day_of` if that falls on the day.

    A form shows only a moment's day, so leaving that day alone keeps the moment.
    """
    if unless_day_of and unless_day_of.date() == day:
        return unless_day_of
    return day_bounds(day)[0] if day else None
