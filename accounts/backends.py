from django.contrib.auth.backends import BaseBackend

from accounts.models import User


class WithoutPassword(BaseBackend):
    """Keeps up the sessions that began at the identity provider or, while passwords are off, with a link."""

    def get_user(self, user_id: object) -> User | None:
        return User.objects.filter(pk=str(user_id)).first()
