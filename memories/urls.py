from django.urls import path

from memories import user_views, views

urlpatterns = [
    path("memories", views.memory_list, name="memories"),
    path("memories/new", views.add_memory, name="add-memory"),
    path("memories/<uuid:pk>", views.memory_detail, name="memory"),
    path("memories/<uuid:pk>/correct", views.correct_memory, name="correct-memory"),
    path("memories/<uuid:pk>/delete", views.delete_memory, name="delete-memory"),
    path("memories/<uuid:pk>/restore", views.restore_memory, name="restore-memory"),
    path("memories/<uuid:pk>/erase", views.erase_memory, name="erase-memory"),
    path("users", user_views.user_list, name="users"),
    path("users/one", user_views.user_detail, name="user"),
    path("users/export", user_views.export_user, name="export-user"),
    path("users/erase", user_views.erase_user, name="erase-user"),
]
