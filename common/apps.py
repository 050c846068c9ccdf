from importlib import import_module

from django.apps import AppConfig


class CommonConfig(AppConfig):
    name = "common"

    def ready(self) -> None:
        # Loaded here rather than with its package, so that commands which only call the API start without Celery.
        import_module("memory_project.celery")
