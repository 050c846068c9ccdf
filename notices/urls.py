from django.urls import path

from notices import views

urlpatterns = [
    path("notices", views.notice_list, name="notices"),
    path("notices/acknowledge", views.acknowledge, name="acknowledge"),
    path("memories/<uuid:pk>/readers", views.reader_list, name="readers"),
]
