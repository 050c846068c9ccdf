from django.urls import path

from webhooks.api import views

urlpatterns = [
    path("webhooks", views.WebhookListView.as_view()),
    path("webhooks/<uuid:pk>", views.WebhookView.as_view()),
    path("webhooks/<uuid:pk>/rotate", views.RotateView.as_view()),
    path("webhooks/<uuid:pk>/ping", views.PingView.as_view()),
    path("webhooks/<uuid:pk>/redeliver", views.RedeliverMissedView.as_view()),
    path("webhooks/<uuid:pk>/deliveries", views.DeliveryListView.as_view()),
    path("webhooks/<uuid:pk>/deliveries/<uuid:delivery_id>", views.DeliveryView.as_view()),
    path("webhooks/<uuid:pk>/deliveries/<uuid:delivery_id>/redeliver", views.RedeliverView.as_view()),
]
