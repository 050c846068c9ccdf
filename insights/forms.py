from datetime import datetime, timedelta
from typing import Any

from django import forms

from accounts.actors import Actor
from common.forms import Form, MinuteField
from common.zones import in_viewer_zone, spelled_out
from insights.services.selection import Selection, import_decisions
from memories.models import MAX_NOTE_LENGTH
from policies.behaviours import BEHAVIOURS
from policies.models import TriageRule

SUBJECTS = ("agent", "policy", "rule", "reviewer", "import")
REST_OF_THE_MINUTE = timedelta(minutes=1, microseconds=-1)


class SelectionForm(Form):
    """Has the field for one of SUBJECTS, and those that go with it."""

    def __init__(self, data: Any, *, subject: str, actor: Actor) -> None:
        super().__init__(data)
        self.fields[subject] = self._field_for(subject, actor)
        if subject in ("agent", "policy", "rule"):
            widget = forms.TextInput({"placeholder": "Any"})
            self.fields["workflow"] = forms.CharField(max_length=200, required=False, widget=widget)
            self.fields["user_id"] = forms.CharField(label="User", max_length=200, required=False, widget=widget)
        if subject != "import":
            self.fields |= {"since": MinuteField("From"), "until": MinuteField("To")}

    def clean_until(self) -> datetime | None:
        """The log shows times to the minute, so "to 14:05" includes what it shows at 14:05."""
        until = self.cleaned_data["until"]
        return until and until.replace(second=0, microsecond=0) + REST_OF_THE_MINUTE

    def selection(self) -> Selection:
        fields = dict(self.cleaned_data)
        return Selection(import_id=fields.pop("import", None), **fields)

    def _field_for(self, subject: str, actor: Actor) -> forms.Field:
        if subject == "policy":
            names = [name for name, behaviour in BEHAVIOURS.items() if behaviour.picks_winners]
            return forms.ChoiceField(choices=[(name, name.label) for name in names])
        if subject == "rule":
            settling = TriageRule.objects.filter(organisation=actor.organisation, rulings__isnull=False)
            rules = [(name, name) for name in settling.order_by("name").values_list("name", flat=True).distinct()]
            return forms.CharField(widget=forms.Select(choices=rules or [("", "No rule has settled anything")]))
        if subject == "import":
            imports = import_decisions(actor).select_related("note").order_by("-number")
            choices = [
                (parent.pk, f"{parent.note_text or 'Import'}, {spelled_out(in_viewer_zone(parent.created_at))}")
                for parent in imports
            ]
            return forms.UUIDField(widget=forms.Select(choices=choices or [("", "Nothing has been imported")]))
        return forms.CharField(max_length=254, widget=forms.TextInput({"list": "names", "autocomplete": "off"}))


class ConfirmationForm(Form):
    token = forms.CharField(error_messages={"required": "Preview the rollback first."})
    note = forms.CharField(max_length=MAX_NOTE_LENGTH, required=False)
