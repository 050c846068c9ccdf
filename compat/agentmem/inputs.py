"""AgentMem's request bodies, read into the arguments of our services."""

from typing import Any

from rest_framework import serializers

from accounts.models import AgentRole
from common.api.fields import Input, Label, Moment, Text, UserId
from common.links import require_http_url
from memories.models.memory import MAX_BATCH, MAX_FACT_KEY_LENGTH
from memories.reach import Scope
from memories.serializers import Content
from policies.behaviours import PolicyName
from webhooks.models import MAX_URL_LENGTH

SCOPES = {"private": Scope.PRIVATE, "user": Scope.PRIVATE, "team": Scope.TEAM, "global": Scope.TEAM}


class ScopeField(serializers.ChoiceField):
    def __init__(self, **options: Any) -> None:
        super().__init__(list(SCOPES), **options)

    def to_internal_value(self, data: Any) -> Scope:
        return SCOPES[super().to_internal_value(data)]


class AgentInput(Input):
    agentId = Text(source="agent", max_length=200)
    workflowId = Label(source="workflow")
    userId = UserId(source="user_id")

    def to_internal_value(self, data: Any) -> Any:
        """The format has no such key, so it is taken in the native API's spelling too."""
        if isinstance(data, dict) and data.get("userId") is None:
            data = data | {"userId": data.get("user_id")}
        return super().to_internal_value(data)


class CheckInput(AgentInput):
    content = Content()
    scope = ScopeField(default=Scope.PRIVATE)


class WriteInput(CheckInput):
    role = serializers.ChoiceField(AgentRole.choices, required=False)
    expiresAt = Moment(source="expires_at", required=False)
    factKey = Label(source="fact_key", max_length=MAX_FACT_KEY_LENGTH)


class SearchInput(AgentInput):
    query = Content()
    topK = serializers.IntegerField(source="limit", min_value=1, max_value=50, default=5)
    scope = ScopeField(required=False)
    atTime = Moment(source="as_of", required=False)


class BatchWriteInput(Input):
    writes = serializers.ListField(max_length=MAX_BATCH)


class BatchSearchInput(Input):
    searches = serializers.ListField(max_length=MAX_BATCH)


class PolicyInput(Input):
    refuses_restrictions = True

    policy = serializers.ChoiceField(PolicyName.choices, source="name")
    workflowId = Label(source="workflow")
    webhookUrl = Label(source="webhook_url", max_length=MAX_URL_LENGTH)

    def validate_webhookUrl(self, url: str) -> str:
        if url:  # The service would refuse it too, but under a name that this client did not use.
            require_http_url("webhookUrl", url)
        return url


class ActiveInput(Input):
    active = serializers.BooleanField()
