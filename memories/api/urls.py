from django.urls import path

from memories.api import users, views, writes

urlpatterns = [
    path("memories", views.MemoryListView.as_view()),
    path("memories/batch", writes.BatchView.as_view()),
    path("memories/erase", users.EraseUserView.as_view()),
    path("users", users.UserListView.as_view()),
    path("export/user", users.UserFileView.as_view()),
    path("memories/<uuid:pk>", views.MemoryView.as_view()),
    path("memories/<uuid:pk>/history", views.HistoryView.as_view()),
    path("memories/<uuid:pk>/restore", views.RestoreView.as_view()),
    path("memories/<uuid:pk>/correct", views.CorrectView.as_view()),
    path("memories/<uuid:pk>/erase", views.EraseView.as_view()),
    path("check", writes.CheckView.as_view()),
    path("recall", views.RecallView.as_view()),
]
