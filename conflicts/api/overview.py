from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api_view import ActorAPIView
from conflicts.serializers import RecordSerializer
from conflicts.services.review.overview import Overview, overview_of


class DaySerializer(serializers.Serializer):
    date = serializers.DateField()
    opened = serializers.IntegerField()
    resolved = serializers.IntegerField()


class OverviewSerializer(serializers.Serializer):
    open = serializers.IntegerField()
    open_cases = serializers.IntegerField()
    held_writes = serializers.IntegerField()
    oldest_open_at = serializers.DateTimeField(allow_null=True)
    days = DaySerializer(many=True)
    backlog_ages = serializers.DictField(child=serializers.IntegerField())
    decision_times = serializers.DictField(child=serializers.IntegerField())
    median_decision_seconds = serializers.SerializerMethodField()
    settled_by_policy = serializers.IntegerField(help_text="Or by a triage rule.")
    share_settled_alone = serializers.FloatField(allow_null=True, help_text="Of those that were resolved.")
    rules_record = RecordSerializer(help_text="Spot checks and overturns of rules' decisions.")
    agents = serializers.SerializerMethodField()
    workflows = serializers.SerializerMethodField()
    unchecked_writes = serializers.IntegerField()
    unsupported_writes = serializers.IntegerField()
    worker_seen_at = serializers.DateTimeField(allow_null=True)

    def get_median_decision_seconds(self, overview: Overview) -> float | None:
        return None if overview.median_decision_time is None else overview.median_decision_time.total_seconds()

    @extend_schema_field(serializers.ListField(child=serializers.DictField()))
    def get_agents(self, overview: Overview) -> list[dict[str, object]]:
        return [{"agents": [one, other], "conflicts": count} for one, other, count in overview.agents]

    @extend_schema_field(serializers.ListField(child=serializers.DictField()))
    def get_workflows(self, overview: Overview) -> list[dict[str, object]]:
        return [{"workflow": name or None, "conflicts": count} for name, count in overview.workflows]


class OverviewView(ActorAPIView):
    serializer_class = OverviewSerializer

    def get(self, request: Request) -> Response:
        """The backlog of `high` conflicts, and the last 30 days of reviewing."""
        return Response(self.get_serializer(overview_of(self.actor)).data)
