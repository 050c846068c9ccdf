"""Find who made the stored keys and links. Each was logged in its own transaction, under its maker's name."""

from datetime import timedelta
from typing import Any

from django.db import migrations
from django.utils import timezone

SAME_REQUEST = timedelta(seconds=5)


def find_maker(apps: Any, made: Any, action: str, summary: str) -> tuple[Any, Any]:
    """The user or the key behind the log's line about `made`. Neither, unless exactly one fits."""
    organisation = made.organisation
    moment = (made.created_at - SAME_REQUEST, made.created_at + SAME_REQUEST)
    events = organisation.admin_events.filter(action=action, summary=summary, created_at__range=moment)
    names = set(events.values_list("actor_name", flat=True))
    # The operator is logged as Tiebreak, which could be a key's name too.
    if len(names) != 1 or names == {"Tiebreak"}:
        return None, None
    users = apps.get_model("accounts", "User").objects.filter(email__in=names)
    keys = organisation.keys.filter(name__in=names, role="admin", created_at__lt=made.created_at)
    keys = keys.exclude(revoked_at__lt=moment[0])
    return (users.first(), keys.first()) if users.count() + keys.count() == 1 else (None, None)


def recover_makers(apps: Any, schema_editor: Any) -> None:
    # Oldest first, so that a key's maker is known before it is passed on.
    for key in apps.get_model("accounts", "ApiKey").objects.order_by("created_at"):
        user, parent = find_maker(apps, key, "key.created", f"Created the {key.role} key “{key.name}”.")
        key.created_by = parent.created_by if parent else user
        key.save(update_fields=["created_by"])

    links = apps.get_model("accounts", "Link").objects
    links.exclude(purpose="invite").update(from_operator=True)
    for link in links.exclude(organisation=None).filter(expires_at__gt=timezone.now()):
        members = link.organisation.memberships
        link.member = members.filter(user__email=link.email).first()
        if not link.from_operator:
            user, key = find_maker(apps, link, "member.invited", f"Made a link for {link.email} as {link.role}.")
            link.made_by = members.filter(user=user, role="admin", created_at__lte=link.created_at).first()
            link.made_by_key = key if key and not key.revoked_at else None
            if not (link.made_by or link.made_by_key):
                # Without a maker it no longer works.
                link.organisation.admin_events.create(
                    actor_name="Tiebreak",
                    action="member.invitation_cancelled",
                    summary=f"Cancelled the link for {link.email}, because its maker is unknown or no longer an admin.",
                )
        link.role = link.member.role if link.member and link.role else link.role
        link.save(update_fields=["member", "made_by", "made_by_key", "role"])


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_makers_of_keys_and_links")]

    operations = [migrations.RunPython(recover_makers, migrations.RunPython.noop)]
