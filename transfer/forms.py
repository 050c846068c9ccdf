from typing import Any

from django import forms

from common.forms import Form
from transfer.limits import MAX_FILE_BYTES, MAX_FILES, MEGABYTE
from transfer.readers.dates import DateOrder


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, files: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(file) for file in files or [None]]


class UploadForm(Form):
    file = FilesField(
        label="Files",
        allow_empty_file=True,
        help_text=f"Up to {MAX_FILES} files and {MAX_FILE_BYTES // MEGABYTE} MB. Formats are detected.",
    )
    agent = forms.CharField(max_length=200, required=False, widget=forms.TextInput({"placeholder": "import"}))
    workflow = forms.CharField(max_length=200, required=False, widget=forms.TextInput({"placeholder": "None"}))
    date_order = forms.ChoiceField(choices=[("", "From the file"), *DateOrder.choices], required=False)
    encoding = forms.CharField(max_length=40, required=False, widget=forms.TextInput({"placeholder": "From the file"}))
    user_ids = forms.BooleanField(required=False)
    dry_run = forms.BooleanField(required=False)
    preview = forms.BooleanField(required=False)
