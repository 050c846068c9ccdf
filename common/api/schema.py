from typing import Any

from drf_spectacular.openapi import AutoSchema
from rest_framework import serializers


class ErrorSerializer(serializers.Serializer):
    error = serializers.CharField(help_text="What went wrong, in plain words.")

    def get_fields(self) -> dict[str, serializers.Field]:
        # Declared here because `fields` is also an attribute of every serializer.
        messages = serializers.ListField(child=serializers.CharField())
        return super().get_fields() | {"fields": serializers.DictField(child=messages, required=False)}


class SchemaWithErrors(AutoSchema):
    """Documents the one error shape on every route."""

    def _get_response_bodies(self, direction: Any = "response") -> dict[str, Any]:
        error = self._get_response_for_code(ErrorSerializer, "4XX", direction=direction)
        refusals = {"4XX": {**error, "description": "Refused."}, "503": {**error, "description": "Try again later."}}
        return super()._get_response_bodies(direction) | refusals
