from django.urls import path

from insights.api import rollbacks

urlpatterns = [
    path("rollbacks", rollbacks.RollbackView.as_view()),
]
