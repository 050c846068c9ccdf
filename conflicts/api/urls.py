from django.urls import path

from conflicts.api import cases, conflicts, decisions, documents, overview, scans, summaries

urlpatterns = [
    path("conflicts", conflicts.ConflictListView.as_view()),
    path("conflicts/bulk", conflicts.BulkView.as_view()),
    path("conflicts/keep-one", conflicts.KeepOneView.as_view()),
    path("conflicts/<uuid:pk>", conflicts.ConflictView.as_view()),
    path("conflicts/<uuid:pk>/resolve", conflicts.ResolveView.as_view()),
    path("conflicts/<uuid:pk>/split-off", cases.SplitOffView.as_view()),
    path("conflicts/<uuid:pk>/spot-check", conflicts.SpotCheckView.as_view()),
    path("cases", cases.CaseListView.as_view()),
    path("decisions", decisions.DecisionListView.as_view()),
    path("decisions/<uuid:pk>", decisions.DecisionView.as_view()),
    path("decisions/<uuid:pk>/undo", decisions.UndoView.as_view()),
    path("overview", overview.OverviewView.as_view()),
    path("scans", scans.ScanListView.as_view()),
    path("scans/<uuid:pk>", scans.ScanView.as_view()),
    path("scans/<uuid:pk>/cancel", scans.CancelScanView.as_view()),
    path("scans/<uuid:pk>/resume", scans.ResumeScanView.as_view()),
    path("summaries", summaries.SummaryListView.as_view()),
    path("summaries/<uuid:pk>", summaries.SummaryView.as_view()),
    path("schedule", summaries.ScheduleView.as_view()),
    path("export/memory.md", documents.MemoryFileView.as_view(), name="api-memory-file"),
    path("reports/conflicts", documents.ConflictReportView.as_view(), name="api-conflict-report"),
]
