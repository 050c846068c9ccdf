from rest_framework import serializers

from common.api.fields import Input, Label
from common.links import public_url
from transfer.models import Import, Problem
from transfer.readers.dates import DateOrder


class ImportOptionsSerializer(Input):
    filename = Label(max_length=1000, help_text="Shown in the log. Its extension helps to tell the format.")
    agent = Label(help_text="For rows that name no agent; `import` by default.")
    workflow = Label(help_text="For rows that name no workflow.")
    dry_run = serializers.BooleanField(required=False, help_text="Check and count the rows, and store nothing.")
    date_order = serializers.ChoiceField(
        DateOrder.choices, required=False, allow_blank=True, help_text="For dates such as 03/04/2025."
    )
    encoding = Label(max_length=40, help_text="For text that is not UTF-8, UTF-16 or Windows-1252.")


class ImportSerializer(serializers.ModelSerializer):
    format = Label(required=True)
    encoding = Label(required=True)
    date_order = Label(required=True)
    agent = Label(required=True)
    workflow = Label(required=True)
    error = Label(required=True, max_length=None, help_text="Why the import as a whole stopped.")
    ignored_columns = serializers.ListField(child=serializers.CharField())
    decision_id = serializers.UUIDField(allow_null=True, help_text="Undoing it takes back the whole import.")
    scan_id = serializers.UUIDField(allow_null=True, help_text="The scan that looks for contradictions afterwards.")
    url = serializers.SerializerMethodField(help_text="Its page in the dashboard.")

    class Meta:
        model = Import
        fields = [
            "id", "filename", "size", "format", "encoding", "date_order", "agent", "workflow", "dry_run", "status",
            "stage", "progress", "rows", "imported", "known", "retired", "rejected", "ignored_columns", "error",
            "decision_id", "scan_id", "url", "created_at", "finished_at",
        ]  # fmt: skip
        read_only_fields = fields

    def get_url(self, job: Import) -> str:
        return public_url("import", job.pk)


class ProblemSerializer(serializers.ModelSerializer):
    class Meta:
        model = Problem
        fields = ["line", "row", "message"]
        read_only_fields = fields
