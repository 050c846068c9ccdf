from django.urls import path

from policies.views import policies, rules

urlpatterns = [
    path("policies", policies.policy_list, name="policies"),
    path("policies/edit", policies.edit_policy, name="edit-policy"),
    path("policies/<uuid:pk>/delete", policies.delete_policy, name="delete-policy"),
    path("policies/rules/new", rules.edit, name="new-rule"),
    path("policies/rules/<uuid:pk>", rules.edit, name="edit-rule"),
    path("policies/rules/<uuid:pk>/switch", rules.switch, name="switch-rule"),
    path("policies/rules/<uuid:pk>/move", rules.move, name="move-rule"),
    path("policies/rules/<uuid:pk>/delete", rules.delete, name="delete-rule"),
]
