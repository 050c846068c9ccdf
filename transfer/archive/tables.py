"""What a full export holds. It is JSON Lines: a header, one line for each row of these tables, and their counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import ForeignKey, Model, QuerySet

from accounts.models import Organisation
from conflicts.models import Conflict, PendingCheck, Ruling, SpotCheck
from memories.models import Change, Decision, FileEntry, Memory, Note, Repeat, Reversal
from policies.models import CONDITIONS, Policy, TriageRule

VERSION = 2
HEADER, END = "header", "end"


@dataclass(frozen=True)
class Table:
    name: str
    model: type[Model]
    owner: str
    """The path from a row to its organisation."""
    order: str
    column_names: str

    @cached_property
    def columns(self) -> list[str]:
        return self.column_names.split()

    @cached_property
    def references(self) -> dict[str, "Table"]:
        fields = [self.model._meta.get_field(column) for column in self.columns]
        tables = {table.model: table for table in TABLES.values()}
        return {field.name: tables[field.related_model] for field in fields if isinstance(field, ForeignKey)}

    def rows_of(self, organisation: Organisation) -> QuerySet[Any]:
        return self.model._default_manager.filter(**{self.owner: organisation})


# Left out on purpose: what points at this instance's people and keys, and a policy's webhook address, which may hold
# a secret. A ruling has no id of its own to export, so a conflict names it by its decision, as `ruled_by`.
TABLES = {
    table.name: table
    for table in [
        Table(
            "memory",
            Memory,
            "organisation",
            "created_at",
            "id content agent workflow role scope type confidence source provenance tags fact_key stated_at "
            "user_id had_user metadata valid_from valid_to file line "
            "restated_at created_at expires_at status superseded_by supersedes check_state",
        ),
        Table(
            "decision",
            Decision,
            "organisation",
            "number",
            "id number action actor_kind actor_name by_agent_key agent policy rule cause created_at",
        ),
        Table(
            "change",
            Change,
            "decision__organisation",
            "pk",
            "decision memory status_before status_after superseded_by_before superseded_by_after scope_before "
            "scope_after workflow_before workflow_after restated_at_before restated_at_after expires_at_before "
            "expires_at_after valid_from_before valid_from_after valid_to_before valid_to_after",
        ),
        Table("repeat", Repeat, "decision__organisation", "pk", "decision memory agent stated_at expires_at fact_key"),
        Table(
            "file_entry",
            FileEntry,
            "memory__organisation",
            "pk",
            "memory file_key folder_key file line digest ref user is_source read_at dropped_by",
        ),
        Table("reversal", Reversal, "undo__organisation", "pk", "undo target in_force"),
        Table("note", Note, "decision__organisation", "decision__number", "decision text"),
        Table(
            "triage_rule",
            TriageRule,
            "organisation",
            "created_at",
            f"id name position active {' '.join(CONDITIONS)} then after_hours spot_check_share "
            "on_record_since paused_at pause_reason deleted_at created_at updated_at",
        ),
        Table("ruling", Ruling, "decision__organisation", "pk", "conflict decision choice not_a_conflict rule"),
        Table(
            "conflict",
            Conflict,
            "organisation",
            "number",
            "id number old new kind severity probability title description recommendation reason merge_text "
            "partial old_says_more new_says_more old_span new_span "
            "judge judge_version new_was_later status holds_write was_reopened rule created_at",
        ),
        Table(
            "spot_check",
            SpotCheck,
            "conflict__organisation",
            "conflict__number",
            "conflict agreed answered_by answered_at",
        ),
        Table("policy", Policy, "organisation", "created_at", "id workflow name created_at updated_at"),
        Table("pending_check", PendingCheck, "memory__organisation", "due_at", "memory reason cause"),
    ]
}
