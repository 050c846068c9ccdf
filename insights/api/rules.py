from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api_view import ActorAPIView
from common.api.fields import Text
from insights.api.backtest import DisagreementSerializer
from insights.services.proposals import Proposal, proposals_for
from insights.services.rule_backtest import backtest_rule
from policies.models import MAX_RULE_NAME, Then
from policies.rules import draft_rule
from policies.sentences import sentence_for
from policies.serializers import RuleInputSerializer, WhenSerializer


class DraftRuleSerializer(RuleInputSerializer):
    name = Text(max_length=MAX_RULE_NAME, required=False)


class RuleBacktestSerializer(serializers.Serializer):
    replayed = serializers.IntegerField(help_text="The past `high` conflicts that were looked at.")
    conflicts = serializers.IntegerField(help_text="Those that would have come to this rule.")
    taken_by_others = serializers.IntegerField(help_text="They meet its conditions, but an earlier rule's too.")
    ignored = serializers.IntegerField(help_text="They meet its conditions, but their policy is `ignore`.")
    settled = serializers.IntegerField()
    left_to_review = serializers.IntegerField()
    held_writes = serializers.IntegerField()
    refused_writes = serializers.IntegerField()
    agreed = serializers.IntegerField()
    disagreed = serializers.IntegerField()
    disagreements = DisagreementSerializer(many=True)


class ProposedRuleSerializer(serializers.Serializer):
    name = serializers.CharField()
    when = WhenSerializer()
    then = serializers.ChoiceField(Then.choices)


class ProposalSerializer(serializers.Serializer):
    rule = ProposedRuleSerializer(help_text="To accept it, post this to /api/triage-rules.")
    sentence = serializers.SerializerMethodField()
    reviews = serializers.IntegerField()
    agreed = serializers.IntegerField()
    bound = serializers.FloatField(help_text="With 95% confidence over all that were `tried`, agreement is above this.")
    tried = serializers.IntegerField()
    reviews_a_week = serializers.IntegerField(help_text="About how many it would save.")
    exceptions = DisagreementSerializer(many=True)

    def get_sentence(self, proposal: Proposal) -> str:
        return sentence_for(proposal.rule)


class ProposalsSerializer(serializers.Serializer):
    results = ProposalSerializer(many=True)


class RuleBacktestView(ActorAPIView):
    @extend_schema(request=DraftRuleSerializer, responses=RuleBacktestSerializer)
    def post(self, request: Request) -> Response:
        """What a new rule would have done with past conflicts. Nothing is saved."""
        rule = draft_rule(actor=self.actor, **DraftRuleSerializer.read(request.data))
        return Response(RuleBacktestSerializer(backtest_rule(actor=self.actor, rule=rule)).data)


class ProposalsView(ActorAPIView):
    serializer_class = ProposalsSerializer

    def get(self, request: Request) -> Response:
        """The rules that the team's past reviews bear out."""
        return Response(self.get_serializer({"results": proposals_for(self.actor)}).data)
