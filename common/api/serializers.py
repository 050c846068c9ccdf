from copy import copy, deepcopy
from typing import ClassVar

from rest_framework import serializers


class FieldsBuiltOnce(serializers.Serializer):
    # DRF builds all fields anew for each instance, which would take a fifth of a plain write or recall.
    # This is no docstring, since the API's schema would give it to every subclass that has none.
    _built: ClassVar[dict[type, dict[str, serializers.Field]]] = {}

    def get_fields(self) -> dict[str, serializers.Field]:
        if type(self) not in self._built:
            self._built[type(self)] = super().get_fields()
        # A list's child is bound to it, so the copy needs a child of its own.
        return {name: (deepcopy if hasattr(f, "child") else copy)(f) for name, f in self._built[type(self)].items()}
