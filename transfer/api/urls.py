from django.urls import path

from transfer.api import views

urlpatterns = [
    path("imports", views.ImportListView.as_view()),
    path("imports/<uuid:pk>", views.ImportView.as_view()),
    path("imports/<uuid:pk>/problems", views.ProblemListView.as_view()),
    path("imports/<uuid:pk>/preview", views.PreviewView.as_view()),
    path("imports/<uuid:pk>/confirm", views.ConfirmView.as_view()),
    path("imports/<uuid:pk>/cancel", views.CancelView.as_view()),
    path("export/all", views.ArchiveView.as_view()),
]
