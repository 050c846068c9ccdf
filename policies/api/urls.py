from django.urls import path

from policies.api import policies, rules

urlpatterns = [
    path("policies", policies.PolicyListView.as_view()),
    path("policies/<uuid:pk>", policies.PolicyView.as_view()),
    path("triage-rules", rules.RuleListView.as_view()),
    path("triage-rules/<uuid:pk>", rules.RuleView.as_view()),
]
