"""Which server the commands talk to, and with which key."""

import os
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from memory_project.cli.disk import replacing
from memory_project.client import Client, NotConfigured, Unreachable
from memory_project.home import Home

KEY_NAME = "Command line"


class LocalOrganisation(NamedTuple):
    id: UUID
    name: str
    is_demo: bool


def open_client(org: str | None = None) -> Client:
    """A client of TIEBREAK_URL or else the local stack, with TIEBREAK_API_KEY or else the local stack's key."""
    home = Home.locate()
    stack = home.running_stack()
    url = os.environ.get("TIEBREAK_URL", "").strip().rstrip("/") or stack.get("LOCAL_URL")
    key = os.environ.get("TIEBREAK_API_KEY", "").strip()
    org = org or os.environ.get("TIEBREAK_ORG")
    if not url:
        raise _not_running(home)
    if key and org:
        raise NotConfigured("A key belongs to one organisation. Drop --org and TIEBREAK_ORG, or TIEBREAK_API_KEY.")
    if key:
        return Client(url, key, if_rejected="Check TIEBREAK_API_KEY.")
    if url != stack.get("LOCAL_URL"):
        raise NotConfigured("TIEBREAK_URL is set, so set TIEBREAK_API_KEY to a key for that server.")

    organisation = _choose(_organisations(home, stack["DATABASE_URL"]), org)
    key_file = home.folder("secrets") / f"cli-{organisation.id}.key"
    if not key_file.exists():
        _mint_key(organisation, key_file)
    advice = f"To let the command line make itself a new admin key, delete {key_file}"
    return Client(url, key_file.read_text().strip(), label=_label_of(organisation, key_file), if_rejected=advice)


def _not_running(home: Home) -> Unreachable:
    return Unreachable(
        f"Tiebreak is not running from {home.path}. Start `tiebreak up`, or set TIEBREAK_URL and TIEBREAK_API_KEY."
    )


def _organisations(home: Home, database_url: str) -> list[LocalOrganisation]:
    # Every command asks, and loading Django for it would take longer than the command itself.
    import psycopg

    try:
        with psycopg.connect(database_url, connect_timeout=5) as database:
            rows = database.execute("SELECT id, name, is_demo FROM accounts_organisation ORDER BY name")
            return [LocalOrganisation(*row) for row in rows]
    except psycopg.Error:
        raise _not_running(home) from None


def _choose(organisations: list[LocalOrganisation], name: str | None) -> LocalOrganisation:
    if not organisations:
        raise NotConfigured("There is no organisation yet. Make one with `tiebreak org create NAME`.")
    if name:
        fitting = [each for each in organisations if each.name.lower() == name.strip().lower()]
    else:
        fitting = [each for each in organisations if not each.is_demo] or organisations
    if len(fitting) == 1:
        return fitting[0]
    problem = f"There is no organisation named {name}." if name else "There are several organisations."
    names = ", ".join(each.name for each in organisations)
    raise NotConfigured(f"{problem} Set TIEBREAK_ORG or --org to one of: {names}.")


def _label_of(organisation: LocalOrganisation, key_file: Path) -> str:
    """Its name when first seen, so that through a rename its saved files stay its own, where erasure finds them."""
    record = key_file.with_suffix(".label")
    if not record.exists():
        is_taken = organisation.name in (other.read_text("utf-8") for other in record.parent.glob("cli-*.label"))
        with replacing(record) as draft:
            draft.write_text(
                f"{organisation.name} {organisation.id.hex[:8]}" if is_taken else organisation.name, "utf-8"
            )
    return record.read_text("utf-8")


def _mint_key(organisation: LocalOrganisation, key_file: Path) -> None:
    import django
    from filelock import FileLock

    django.setup()
    from accounts.actors import Actor
    from accounts.models import Role
    from accounts.services.keys import create_key
    from accounts.services.organisations import organisation_named

    # Commands that start together share one key.
    with FileLock(key_file.with_name("cli.lock")):
        if not key_file.exists():
            actor = Actor.system(organisation_named(organisation.name))
            with replacing(key_file, private=True) as draft:
                draft.write_text(create_key(actor=actor, name=KEY_NAME, role=Role.ADMIN)[1])
