from rest_framework import serializers

from common.api.fields import Input, Label
from common.links import public_url
from transfer.models import Excerpt, Import, ImportFile, Problem
from transfer.readers.dates import DateOrder


class FileNamesSerializer(Input):
    filename = Label(max_length=1000, help_text="Shown with its memories. Its extension helps to tell the format.")
    origin = Label(max_length=5000, help_text="Tells this file from every other, such as its host and full path.")
    folder = Label(max_length=5000, help_text="The origin of its folder, if all of that folder's files are sent.")


class ImportOptionsSerializer(FileNamesSerializer):
    agent = Label(help_text="For rows that name no agent; `import` by default.")
    workflow = Label(help_text="For rows that name no workflow.")
    dry_run = serializers.BooleanField(required=False, help_text="Check and count the rows, and store nothing.")
    preview = serializers.BooleanField(required=False, help_text="A dry run that shows its first rows, to confirm.")
    user_ids = serializers.BooleanField(required=False, help_text="Keep a `user_id` column as the `user_id`.")
    sync = serializers.BooleanField(required=False, help_text="Retire what this `origin` stored and no longer says.")
    force = serializers.BooleanField(required=False, help_text="Sync even a file that may be cut short.")
    date_order = serializers.ChoiceField(
        DateOrder.choices, required=False, allow_blank=True, help_text="For dates such as 03/04/2025."
    )
    encoding = Label(max_length=40, help_text="For text whose encoding is guessed wrongly.")


class SampleSerializer(serializers.ModelSerializer):
    class Meta:
        model = Excerpt
        fields = ["line", "content"]
        read_only_fields = fields


class PreviewedRowSerializer(serializers.ModelSerializer):
    details = serializers.DictField(help_text="Its agent, workflow, user, scope, type, tags, metadata and times.")

    class Meta:
        model = Excerpt
        fields = ["file", "line", "content", "details"]
        read_only_fields = fields


class ImportFileSerializer(serializers.ModelSerializer):
    format = Label(required=True)
    encoding = Label(required=True)
    date_order = Label(required=True)
    error = Label(required=True, max_length=None, help_text="Why it was passed over.")
    left_out = serializers.IntegerField(help_text="Code blocks and other parts that are no memories.")
    warnings = serializers.ListField(child=serializers.CharField())
    sample = SampleSerializer(allow_null=True, help_text="For an hour, a line with accents, if it is not Unicode.")

    class Meta:
        model = ImportFile
        fields = [
            "name", "size", "format", "encoding", "date_order", "rows", "left_out", "warnings", "sample", "error",
            "is_missing",
        ]  # fmt: skip
        read_only_fields = fields


class ImportSerializer(serializers.ModelSerializer):
    format = Label(required=True)
    encoding = Label(required=True)
    date_order = Label(required=True)
    agent = Label(required=True)
    workflow = Label(required=True)
    error = Label(required=True, max_length=None, help_text="Why the import as a whole stopped.")
    ignored_columns = serializers.ListField(child=serializers.CharField())
    files = ImportFileSerializer(many=True)
    decision_id = serializers.UUIDField(allow_null=True, help_text="Undoing it takes back the whole import.")
    scan_id = serializers.UUIDField(allow_null=True, help_text="The scan that looks for contradictions afterwards.")
    url = serializers.SerializerMethodField(help_text="Its page in the dashboard.")

    class Meta:
        model = Import
        fields = [
            "id", "filename", "size", "format", "encoding", "date_order", "agent", "workflow", "dry_run", "status",
            "stage", "progress", "rows", "imported", "known", "retired", "rejected", "ignored_columns", "error",
            "decision_id", "scan_id", "url", "created_at", "finished_at", "preview", "confirm_by", "user_ids", "sync",
            "force", "replaced", "removed", "unreadable", "files",
        ]  # fmt: skip
        read_only_fields = fields

    def get_url(self, job: Import) -> str:
        return public_url("import", job.pk)


class ProblemSerializer(serializers.ModelSerializer):
    class Meta:
        model = Problem
        fields = ["file", "line", "row", "sheet_row", "place", "message"]
        read_only_fields = fields
