from django.urls import path

from transfer import views

urlpatterns = [
    path("transfer", views.transfer, name="transfer"),
    path("transfer/export", views.export_all, name="export-all"),
    path("transfer/<uuid:pk>", views.import_detail, name="import"),
    path("transfer/<uuid:pk>/confirm", views.confirm_import, name="confirm-import"),
    path("transfer/<uuid:pk>/cancel", views.cancel_import, name="cancel-import"),
]
