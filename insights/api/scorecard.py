from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api_view import ActorAPIView
from common.api.fields import Label
from common.downloads import JSON_LINES
from insights.downloads import pairs_download
from insights.services.scorecard import scorecard_of


class TallySerializer(serializers.Serializer):
    reviewed = serializers.IntegerField()
    followed = serializers.IntegerField(help_text="The reviewer chose what the judge recommended.")
    followed_rate = serializers.FloatField(allow_null=True)
    not_a_conflict = serializers.IntegerField(help_text="The reviewer said that the judge was wrong.")
    not_a_conflict_rate = serializers.FloatField(allow_null=True)


class NamedTallySerializer(TallySerializer):
    name = Label(required=True, help_text="Null for conflicts outside any workflow.")


class ScorecardSerializer(serializers.Serializer):
    overall = TallySerializer()
    by_judge = NamedTallySerializer(many=True)
    by_kind = NamedTallySerializer(many=True)
    by_severity = NamedTallySerializer(many=True)
    by_workflow = NamedTallySerializer(many=True)


class ScorecardView(ActorAPIView):
    serializer_class = ScorecardSerializer

    def get(self, request: Request) -> Response:
        """How often reviewers followed the judge, and how often they said that there was no conflict.

        Reviews that were undone do not count, and nor do rulings by a policy, a rule or an agent key.
        """
        return Response(self.get_serializer(scorecard_of(self.actor)).data)


class ReviewedPairsView(ActorAPIView):
    @extend_schema(responses={(200, JSON_LINES): OpenApiTypes.STR})
    def get(self, request: Request) -> StreamingHttpResponse:
        """The reviewed pairs, as JSON Lines for `tiebreak evaluate`."""
        return pairs_download(self.actor)
