from drf_spectacular.generators import EndpointEnumerator

from accounts.api_view import ActorAPIView


def test_every_operation_has_a_description_of_its_own():
    # For a method without a docstring, the schema takes its class's, or else the base's.
    descriptions = {
        f"{method} {path}": getattr(view.cls, method.lower()).__doc__
        for path, _, method, view in EndpointEnumerator().get_api_endpoints()
        if issubclass(view.cls, ActorAPIView) and view.cls.schema is not None
    }

    assert "GET /api/memories" in descriptions
    assert [route for route, text in descriptions.items() if not text] == []
