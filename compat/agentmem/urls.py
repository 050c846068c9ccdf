from django.urls import path

from compat.agentmem.views import memories, settings

urlpatterns = [
    path("memory/write", memories.WriteView.as_view()),
    path("memory/search", memories.SearchView.as_view()),
    path("memory/conflicts", memories.CheckView.as_view()),
    path("memory/batch/write", memories.BatchWriteView.as_view()),
    path("memory/batch/search", memories.BatchSearchView.as_view()),
    path("memory/<pk>", memories.MemoryView.as_view()),
    path("memory/<pk>/history", memories.HistoryView.as_view()),
    # Clients put a workflow's name into the path unescaped, slashes and all.
    path("workflows/<path:workflow>/memories", memories.WorkflowView.as_view()),
    path("policies", settings.PolicyListView.as_view()),
    path("policies/<pk>", settings.PolicyView.as_view()),
    path("webhooks", settings.WebhookListView.as_view()),
    path("webhooks/<pk>", settings.WebhookView.as_view()),
]
