from django import forms

from common.forms import Form
from transfer.readers.dates import DateOrder


class UploadForm(Form):
    file = forms.FileField(help_text="Up to 500 MB. The format is detected.")
    agent = forms.CharField(max_length=200, required=False, widget=forms.TextInput({"placeholder": "import"}))
    workflow = forms.CharField(max_length=200, required=False, widget=forms.TextInput({"placeholder": "None"}))
    date_order = forms.ChoiceField(choices=[("", "From the file"), *DateOrder.choices], required=False)
    encoding = forms.CharField(max_length=40, required=False, widget=forms.TextInput({"placeholder": "From the file"}))
    dry_run = forms.BooleanField(required=False)
