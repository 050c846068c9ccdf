from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api_view import ActorAPIView
from common.api.fields import Input, Label
from common.links import public_url
from insights.services.backtest import LISTED_DISAGREEMENTS, Disagreement, run_backtest
from policies.behaviours import PolicyName


class BacktestQuerySerializer(Input):
    policy = serializers.ChoiceField(PolicyName.choices, source="name")
    workflow = Label(help_text="Leave it out for the organisation, less the workflows that have their own policy.")


class DisagreementSerializer(serializers.Serializer):
    conflict = serializers.UUIDField(source="conflict_id")
    number = serializers.IntegerField()
    title = serializers.CharField()
    policy_would = serializers.CharField(source="replayed_choice")
    reviewer_did = serializers.CharField(source="reviewers_choice")
    review_url = serializers.SerializerMethodField()

    def get_review_url(self, disagreement: Disagreement) -> str:
        return public_url("review", disagreement.conflict_id)


class BacktestSerializer(serializers.Serializer):
    policy = serializers.ChoiceField(PolicyName.choices, source="policy.name")
    workflow = Label(source="policy.workflow", required=True)
    enough_history = serializers.BooleanField()
    writes = serializers.IntegerField(help_text="The writes that were replayed.")
    conflicts = serializers.IntegerField(help_text="Their `high` conflicts.")
    not_replayed = serializers.IntegerField(help_text="Conflicts that no write met, such as those within an import.")
    settled = serializers.IntegerField(help_text="Conflicts in which the policy would have picked a winner.")
    left_to_review = serializers.IntegerField()
    unnoticed = serializers.IntegerField(help_text="Conflicts that only a scan would have found.")
    blocked_writes = serializers.IntegerField(help_text="Held or refused.")
    held_writes = serializers.IntegerField()
    refused_writes = serializers.IntegerField()
    agreed = serializers.IntegerField(help_text="Settled conflicts that a reviewer decided the same way.")
    disagreed = serializers.IntegerField(help_text="Settled conflicts that a reviewer decided another way.")
    disagreements = DisagreementSerializer(many=True, help_text=f"The newest {LISTED_DISAGREEMENTS}.")


class BacktestView(ActorAPIView):
    serializer_class = BacktestSerializer

    @extend_schema(parameters=[BacktestQuerySerializer])
    def get(self, request: Request) -> Response:
        """What a policy would have done with past conflicts."""
        backtest = run_backtest(actor=self.actor, **BacktestQuerySerializer.read(request.query_params))
        return Response(self.get_serializer(backtest).data)
