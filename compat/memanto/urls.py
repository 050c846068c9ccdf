from django.urls import include, path, re_path

from compat.memanto.views import agents, base, conflicts, memories, recall

of_an_agent = [
    path("activate", agents.ActivateView.as_view()),
    path("deactivate", agents.DeactivateView.as_view()),
    path("remember", memories.RememberView.as_view()),
    path("batch-remember", memories.BatchRememberView.as_view()),
    path("memories/<str:pk>", memories.MemoryView.as_view()),
    path("memories/<str:pk>/expire", memories.ExpireView.as_view()),
    path("memories/<str:pk>/restore", memories.RestoreView.as_view()),
    path("recall", recall.RecallView.as_view()),
    path("recall/as-of", recall.AsOfView.as_view()),
    path("recall/changed-since", recall.ChangedSinceView.as_view()),
    path("recall/recent", recall.RecentView.as_view()),
    path("daily-summary", conflicts.DailySummaryView.as_view()),
    path("conflicts", conflicts.ConflictListView.as_view()),
    path("conflicts/generate", conflicts.GenerateView.as_view()),
    path("conflicts/resolve", conflicts.ResolveView.as_view()),
]

urlpatterns = [
    path("agents", agents.AgentListView.as_view()),
    path("agents/<str:agent>", agents.AgentView.as_view()),
    path("agents/<str:agent>/", include(of_an_agent)),
    re_path("", base.NowhereView.as_view()),
]
