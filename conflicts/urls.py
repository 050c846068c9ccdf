from django.urls import path

from conflicts.views import bulk, decisions, overview, queue, review, scans, summaries

urlpatterns = [
    path("conflicts", queue.queue, name="queue"),
    path("conflicts/arrivals", queue.arrivals, name="arrivals"),
    path("conflicts/bulk", bulk.preview, name="bulk"),
    path("conflicts/bulk/<uuid:pk>", bulk.result, name="bulk-result"),
    path("conflicts/start", review.start, name="start-review"),
    path("conflicts/<uuid:pk>", review.review, name="review"),
    # The review page posts to its own address, but this one was released.
    path("conflicts/<uuid:pk>/keep-one", review.review, name="keep-one"),
    path("conflicts/<uuid:pk>/related", review.related, name="related"),
    path("conflicts/<uuid:pk>/next", review.move, {"direction": "next"}, name="next"),
    path("conflicts/<uuid:pk>/previous", review.move, {"direction": "previous"}, name="previous"),
    path("conflicts/<uuid:pk>/skip", review.move, {"direction": "skip"}, name="skip"),
    path("audit/decisions/<uuid:pk>", decisions.decision_detail, name="decision"),
    path("decisions/<uuid:pk>/undo", decisions.undo, name="undo"),
    path("audit", decisions.decision_list, name="audit"),
    path("audit/admin", decisions.admin_log, name="admin-log"),
    path("overview", overview.overview, name="overview"),
    path("scans", scans.scan_list, name="scans"),
    path("scans/<uuid:pk>", scans.scan_detail, name="scan"),
    path("scans/<uuid:pk>/cancel", scans.cancel, name="cancel-scan"),
    path("scans/<uuid:pk>/resume", scans.resume, name="resume-scan"),
    path("summaries", summaries.summary_list, name="summaries"),
    path("summaries/schedule", summaries.edit_schedule, name="schedule"),
    path("summaries/memory.md", summaries.memory_file, name="memory-file"),
    path("summaries/report.json", summaries.report_file, name="report-file"),
    path("summaries/<uuid:pk>", summaries.summary_detail, name="summary"),
]
