from django.urls import path

from notices.api import views

urlpatterns = [
    path("notices", views.NoticeListView.as_view()),
    path("notices/acknowledge", views.AcknowledgeManyView.as_view()),
    path("notices/<uuid:pk>/acknowledge", views.AcknowledgeView.as_view()),
    path("memories/<uuid:pk>/readers", views.ReaderListView.as_view()),
]
