from django.urls import path

from conflicts.api import conflicts, decisions, memories, overview, writes

urlpatterns = [
    path("memories", memories.MemoryListView.as_view()),
    path("memories/batch", writes.BatchView.as_view()),
    path("memories/<uuid:pk>", memories.MemoryView.as_view()),
    path("memories/<uuid:pk>/history", memories.HistoryView.as_view()),
    path("memories/<uuid:pk>/restore", memories.RestoreView.as_view()),
    path("memories/<uuid:pk>/erase", memories.EraseView.as_view()),
    path("check", writes.CheckView.as_view()),
    path("recall", memories.RecallView.as_view()),
    path("conflicts", conflicts.ConflictListView.as_view()),
    path("conflicts/bulk", conflicts.BulkView.as_view()),
    path("conflicts/keep-one", conflicts.KeepOneView.as_view()),
    path("conflicts/<uuid:pk>", conflicts.ConflictView.as_view()),
    path("conflicts/<uuid:pk>/resolve", conflicts.ResolveView.as_view()),
    path("decisions", decisions.DecisionListView.as_view()),
    path("decisions/<uuid:pk>", decisions.DecisionView.as_view()),
    path("decisions/<uuid:pk>/undo", decisions.UndoView.as_view()),
    path("overview", overview.OverviewView.as_view()),
]
