from django.urls import path

from webhooks import views

urlpatterns = [
    path("webhooks", views.webhook_list, name="webhooks"),
    path("webhooks/new", views.add_webhook, name="add-webhook"),
    path("webhooks/<uuid:pk>", views.webhook_detail, name="webhook"),
    path("webhooks/<uuid:pk>/edit", views.edit_webhook, name="edit-webhook"),
    path("webhooks/<uuid:pk>/pause", views.set_active, {"active": False}, name="pause-webhook"),
    path("webhooks/<uuid:pk>/resume", views.set_active, {"active": True}, name="resume-webhook"),
    path("webhooks/<uuid:pk>/delete", views.delete_webhook, name="delete-webhook"),
    path("webhooks/<uuid:pk>/rotate", views.rotate_secret, name="rotate-webhook"),
    path("webhooks/<uuid:pk>/ping", views.ping, name="ping-webhook"),
    path("webhooks/<uuid:pk>/redeliver", views.redeliver_missed, name="redeliver-missed"),
    path("webhooks/<uuid:pk>/deliveries/<uuid:delivery_id>", views.delivery_detail, name="delivery"),
    path("webhooks/<uuid:pk>/deliveries/<uuid:delivery_id>/redeliver", views.redeliver, name="redeliver"),
]
