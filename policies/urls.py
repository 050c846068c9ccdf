from django.urls import path

from policies import views

urlpatterns = [
    path("policies", views.policy_list, name="policies"),
    path("policies/edit", views.edit_policy, name="edit-policy"),
    path("policies/<uuid:pk>/delete", views.delete_policy, name="delete-policy"),
]
