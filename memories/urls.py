from django.urls import path

from memories.views import memories, names, users

urlpatterns = [
    path("memories", memories.memory_list, name="memories"),
    path("memories/new", memories.add_memory, name="add-memory"),
    path("memories/<uuid:pk>", memories.memory_detail, name="memory"),
    path("memories/<uuid:pk>/correct", memories.correct_memory, name="correct-memory"),
    path("memories/<uuid:pk>/delete", memories.delete_memory, name="delete-memory"),
    path("memories/<uuid:pk>/restore", memories.restore_memory, name="restore-memory"),
    path("memories/<uuid:pk>/erase", memories.erase_memory, name="erase-memory"),
    path("names", names.suggestions, name="names"),
    path("users", users.user_list, name="users"),
    path("users/one", users.user_detail, name="user"),
    path("users/export", users.export_user, name="export-user"),
    path("users/erase", users.erase_user, name="erase-user"),
]
