from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from django.conf import settings
from django.db import IntegrityError, transaction

from accounts.actors import Actor, ActorKind
from accounts.models import Membership, Organisation, Role
from accounts.services.access import lock_as_admin
from accounts.services.audit import audit
from accounts.services.keys import create_key
from common.errors import Forbidden, Invalid, NotFound, WrongState


def create_organisation(*, name: str, is_demo: bool = False) -> Organisation:
    with _taking_name(name) as name:
        return Organisation.objects.create(name=name, is_demo=is_demo)


@transaction.atomic
def create_organisation_with_key(*, name: str, actor: Actor | None = None) -> tuple[Organisation, str]:
    """A new organisation and its first admin key. Without `actor`, it is the operator who asks."""
    organisation = _create_for(actor, name) if actor else create_organisation(name=name)
    _, secret = create_key(actor=Actor.system(organisation), name="First admin key", role=Role.ADMIN)
    return organisation, secret


@transaction.atomic
def create_own_organisation(*, actor: Actor, name: str) -> Membership:
    """A new organisation, with the person who asks as its admin."""
    assert actor.user
    return _create_for(actor, name).memberships.create(user=actor.user, role=Role.ADMIN)


@transaction.atomic
def rename_organisation(*, actor: Actor, name: str) -> Organisation:
    require_manager(actor)
    lock_as_admin(actor, "rename the organisation")
    organisation = Organisation.objects.get(pk=actor.organisation.pk)
    with _taking_name(name) as name:
        if name != organisation.name:
            audit(actor, "organisation.renamed", f"Renamed the organisation from {organisation.name} to {name}.")
            organisation.name = name
            organisation.save(update_fields=["name"])
    return organisation


def require_manager(actor: Actor) -> None:
    actor.require_admin("create or rename an organisation")
    if not settings.MANAGE_ORGANISATIONS and actor.kind != ActorKind.SYSTEM:
        raise Forbidden(
            "On this server, only the operator creates and renames organisations. "
            "They can allow it with TIEBREAK_MANAGE_ORGANISATIONS=on."
        )


def organisation_named(name: str) -> Organisation:
    if organisation := Organisation.objects.filter(name__iexact=name.strip()).first():
        return organisation
    known = ", ".join(Organisation.objects.order_by("name").values_list("name", flat=True)) or "none"
    raise NotFound(f"There is no organisation named {name}. The organisations are: {known}.")


def _create_for(actor: Actor, name: str) -> Organisation:
    require_manager(actor)
    lock_as_admin(actor, "create an organisation")
    organisation = create_organisation(name=name)
    for log in (actor.organisation, organisation):
        audit(
            replace(actor, organisation=log), "organisation.created", f"Created the organisation {organisation.name}."
        )
    return organisation


@contextmanager
def _taking_name(name: str) -> Iterator[str]:
    name = name.strip()
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise Invalid("An organisation's name is one line of 1 to 100 characters.")
    try:
        with transaction.atomic():
            yield name
    except IntegrityError:
        raise WrongState(f"An organisation named {name} already exists.") from None
