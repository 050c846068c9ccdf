from accounts.api_view import ActorAPIView


class AgentMemView(ActorAPIView):
    # These routes are described in docs/compatibility.md, not in our own API's schema.
    schema = None
