"""Daily summaries and their schedule."""

from uuid import UUID

import django_filters
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api_view import ActorAPIView
from common.api.fields import Input, Label, Text
from common.links import public_url
from conflicts.api.scans import CoverageSerializer, ScanSerializer
from conflicts.models import ScanStatus, Summary
from conflicts.services.scans.coverage import Coverage
from conflicts.services.summaries import daily, digests, schedules
from memories.filters import UserFilter


class ListedSummarySerializer(serializers.ModelSerializer):
    status = serializers.ChoiceField([status for status in ScanStatus.values if status != ScanStatus.CANCELLED])
    workflow = Label(required=True)
    agent = Label(required=True)
    user_id = Label(required=True)
    error = Label(required=True, max_length=None)
    scan = ScanSerializer()
    url = serializers.SerializerMethodField()

    class Meta:
        model = Summary
        fields = ["id", "date", "workflow", "agent", "user_id", "status", "error", "scan", "finished_at", "url"]
        read_only_fields = fields

    def get_url(self, summary: Summary) -> str:
        return public_url("summary", summary.pk)


class SummarySerializer(ListedSummarySerializer):
    text = serializers.SerializerMethodField(help_text="Markdown. Empty until the summary is done.")
    conflict_count = serializers.SerializerMethodField(help_text="The day's open conflicts, of every severity.")

    class Meta(ListedSummarySerializer.Meta):
        fields = [*ListedSummarySerializer.Meta.fields, "text", "conflict_count"]

    def get_text(self, summary: Summary) -> str:
        return digests.as_markdown(summary, self.context["actor"]) if summary.is_done else ""

    def get_conflict_count(self, summary: Summary) -> int:
        return Coverage.of(summary, self.context["actor"]).conflicts().open().count()


@extend_schema_field({"type": "string", "pattern": r"^([01]\d|2[0-3]):[0-5]\d$"})
class ClockTime(serializers.TimeField):
    """OpenAPI's own time format would demand seconds and an offset."""


class ScheduleSerializer(Input):
    enabled = serializers.BooleanField(required=False)
    time = ClockTime(format="%H:%M", input_formats=["%H:%M"], required=False, help_text="HH:MM")
    time_zone = Text(required=False, help_text="Such as Europe/Berlin.")
    next_run_at = serializers.DateTimeField(read_only=True, allow_null=True)
    last_run_at = serializers.DateTimeField(read_only=True, allow_null=True)


class SummaryFilter(django_filters.FilterSet):
    date = django_filters.DateFilter(input_formats=["%Y-%m-%d"])
    workflow = django_filters.CharFilter()
    agent = django_filters.CharFilter()
    user_id = UserFilter()


class SummaryListView(ActorAPIView):
    queryset = Summary.objects.none()
    serializer_class = ListedSummarySerializer
    filterset_class = SummaryFilter
    ordering = ("-date", "pk")

    @extend_schema(operation_id="summaries_list", responses=ListedSummarySerializer(many=True))
    def get(self, request: Request) -> Response:
        """List summaries without their text, latest day first."""
        return self.list_of(daily.list_summaries(self.actor))

    @extend_schema(request=CoverageSerializer, responses={202: SummarySerializer})
    def post(self, request: Request) -> Response:
        """Scan a day and summarise it. Asking again renews the same summary."""
        summary = daily.request_summary(actor=self.actor, **CoverageSerializer.read(request.data))
        return Response(SummarySerializer(summary, context={"actor": self.actor}).data, status=202)


class SummaryView(ActorAPIView):
    @extend_schema(responses=SummarySerializer)
    def get(self, request: Request, pk: UUID) -> Response:
        """A summary's status and, once it is done, its text."""
        return Response(SummarySerializer(daily.get_summary(self.actor, pk), context={"actor": self.actor}).data)


class ScheduleView(ActorAPIView):
    @extend_schema(responses=ScheduleSerializer)
    def get(self, request: Request) -> Response:
        """When the daily summary runs."""
        return Response(ScheduleSerializer(schedules.get_schedule(self.actor)).data)

    @extend_schema(request=ScheduleSerializer, responses=ScheduleSerializer)
    def put(self, request: Request) -> Response:
        """Change the schedule. Whatever is left out stays as it is."""
        schedule = schedules.set_schedule(actor=self.actor, **ScheduleSerializer.read(request.data))
        return Response(ScheduleSerializer(schedule).data)
