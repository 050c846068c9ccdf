from uuid import UUID

import django_filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api_view import ActorAPIView, ForUser
from common.api.fields import Label
from common.links import public_url
from conflicts.models import Scan, ScanStatus
from conflicts.services.scans import control
from memories.filters import UserFilter


class CoverageSerializer(ForUser):
    date = serializers.DateField(input_formats=["%Y-%m-%d"], required=False, help_text="A UTC day; today by default.")
    workflow = Label(help_text="Only this workflow's memories.")
    agent = Label(help_text="Only this agent's memories. An agent key must name one, unless it is pinned.")


class NewScanSerializer(CoverageSerializer):
    all = serializers.BooleanField(required=False, help_text="The whole store, in place of a day.")


class ScanProgressSerializer(serializers.Serializer):
    done = serializers.IntegerField()
    total = serializers.IntegerField()
    seconds_left = serializers.SerializerMethodField(help_text="Null until its pace is known, and once it has ended.")

    def get_seconds_left(self, scan: Scan) -> int | None:
        return None if scan.time_left is None else round(scan.time_left.total_seconds())


class ScanSerializer(serializers.ModelSerializer):
    all = serializers.SerializerMethodField()
    workflow = Label(required=True)
    agent = Label(required=True)
    user_id = Label(required=True)
    progress = ScanProgressSerializer(source="*")
    error = Label(required=True, max_length=None, help_text="Why it failed, or is waiting to try again.")
    url = serializers.SerializerMethodField()

    class Meta:
        model = Scan
        fields = [
            "id", "status", "date", "all", "imported_by", "workflow", "agent", "user_id", "progress", "found",
            "opened", "unsupported", "degraded", "error", "created_at", "finished_at", "url",
        ]  # fmt: skip
        read_only_fields = fields

    def get_all(self, scan: Scan) -> bool:
        return not (scan.date or scan.imported_by_id)

    def get_url(self, scan: Scan) -> str:
        return public_url("scan", scan.pk)


class ScanFilter(django_filters.FilterSet):
    status = django_filters.ChoiceFilter(choices=ScanStatus.choices)
    user_id = UserFilter()


class ScanListView(ActorAPIView):
    queryset = Scan.objects.none()
    serializer_class = ScanSerializer
    filterset_class = ScanFilter

    @extend_schema(operation_id="scans_list", responses=ScanSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List scans, newest first."""
        return self.list_of(control.list_scans(self.actor))

    @extend_schema(request=NewScanSerializer, responses={202: ScanSerializer})
    def post(self, request: Request) -> Response:
        """Look for conflicts among stored memories, whatever the policy. A scan only opens conflicts."""
        scan = control.start_scan(actor=self.actor, **NewScanSerializer.read(request.data))
        return Response(ScanSerializer(scan).data, status=202)


class ScanView(ActorAPIView):
    @extend_schema(responses=ScanSerializer)
    def get(self, request: Request, pk: UUID) -> Response:
        """A scan's status and progress, and how many conflicts it has found."""
        return Response(ScanSerializer(control.get_scan(self.actor, pk)).data)


class CancelScanView(ActorAPIView):
    @extend_schema(request=None, responses=ScanSerializer)
    def post(self, request: Request, pk: UUID) -> Response:
        """Stop a scan. What it has found stays."""
        return Response(ScanSerializer(control.cancel_scan(actor=self.actor, scan_id=pk)).data)


class ResumeScanView(ActorAPIView):
    @extend_schema(request=None, responses={202: ScanSerializer})
    def post(self, request: Request, pk: UUID) -> Response:
        """Have a cancelled or failed scan go on from where it stopped."""
        return Response(ScanSerializer(control.resume_scan(actor=self.actor, scan_id=pk)).data, status=202)
