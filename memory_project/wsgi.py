import logging
import os

from django.core.wsgi import get_wsgi_application

from common.chunked import with_chunked_bodies

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memory_project.settings")

application = with_chunked_bodies(get_wsgi_application())

from memory_project.health import load_models  # noqa: E402  (It needs Django to be set up.)

try:
    load_models()
except Exception:
    # Writes are still kept without the models, and are checked once they load.
    logging.getLogger(__name__).exception("The models could not be loaded.")
