from datetime import timedelta

from django.db.models import Count
from django.utils import timezone
from rest_framework.request import Request
from rest_framework.response import Response

from compat.memanto import inputs, sessions, shapes
from compat.memanto.models import Agent
from compat.memanto.views.base import KeyAuthentication, MemantoView, SessionAuthentication
from memories.models import Memory


class BaseAgentView(MemantoView):
    def described(self, agents: list[Agent]) -> list[dict[str, object]]:
        memories = Memory.objects.visible_to(self.actor).active().filter(agent__in=[agent.name for agent in agents])
        counts = dict(memories.values_list("agent").annotate(count=Count("*")))
        return [shapes.agent_object(agent, memory_count=counts.get(agent.name, 0)) for agent in agents]


class AgentListView(BaseAgentView):
    def get(self, request: Request) -> Response:
        agents = self.described(list(sessions.list_agents(self.actor)))
        return Response({"agents": agents, "count": len(agents), "warnings": []})

    def post(self, request: Request) -> Response:
        agent = sessions.create_agent(actor=self.actor, **inputs.NewAgent.read(request.data))
        return Response(self.described([agent])[0], status=201)


class AgentView(BaseAgentView):
    def get(self, request: Request, agent: str) -> Response:
        return Response(self.described([sessions.get_agent(self.actor, agent)])[0])


class ActivateView(MemantoView):
    def post(self, request: Request, agent: str) -> Response:
        return Response(shapes.session_object(*sessions.activate(actor=self.actor, name=agent)))


class DeactivateView(MemantoView):
    # Some versions of the SDKs send only the session's token here.
    authentication_classes = [SessionAuthentication, KeyAuthentication]

    def post(self, request: Request, agent: str) -> Response:
        session, now = sessions.deactivate(actor=self.actor, name=agent), timezone.now()
        written = Memory.objects.visible_to(self.actor).filter(agent=agent, created_at__gte=session.started_at)
        return Response(
            {
                "session_id": session.public_id,
                "agent_id": agent,
                "started_at": session.started_at,
                "ended_at": now,
                "duration_hours": round((now - session.started_at) / timedelta(hours=1), 2),
                "memories_created": written.count(),
                "summary_memory_id": None,
            }
        )
