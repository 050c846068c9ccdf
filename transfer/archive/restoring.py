"""Puts a full export into an empty organisation. The log is append-only, so all of it goes in or none."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from uuid import UUID, uuid5

from django.db import DataError, IntegrityError, connection, transaction
from django.db.models import Count, Exists, OuterRef
from django.utils import timezone

from accounts.services.audit import audit
from common.broker import nudge
from common.errors import Invalid, WrongState
from conflicts.grouping import assign_cases
from conflicts.models import Conflict, PendingCheck, Ruling
from memories.models import Embedding, Status
from memories.services import decision_log, vectors
from policies.models import Policy, TriageRule
from transfer.archive import upgrades
from transfer.archive.integrity import require_sound_history
from transfer.archive.tables import END, TABLES, Table
from transfer.archive.validation import damaged, staged_version
from transfer.models import Import, ImportStatus, Stage, StagedRow
from transfer.services import staging, steps

# A check that ran before the memories had their vectors would find nothing, so restored checks are parked here.
PARKED = datetime(9000, 1, 1, tzinfo=UTC)


def require_restorable(job: Import) -> None:
    if job.agent or job.workflow:
        raise Invalid("A full export keeps its own agents and workflows. Import it without naming either.")
    if decision_log.latest_number(job.organisation):
        raise WrongState(
            "A full export brings its own history, so it needs an organisation that has never held a memory. "
            "Make one under Organisation, if this server allows that, or with `tiebreak org create`."
        )


def restore(job: Import) -> Iterator[None]:
    with decision_log.locked(job.organisation), steps.step(job):
        require_restorable(job)
        counts = _require_complete(job)
        with transaction.atomic():
            _Restoration(job).run()
            require_sound_history(job.organisation)
            transaction.set_rollback(job.dry_run)
        job.imported = counts["memory"]
        if job.dry_run:
            steps.finish(job, ImportStatus.DONE)
        else:
            staging.discard(job)
            job.stage = Stage.EMBEDDING
            audit(job.actor, "organisation.restored", f"Restored {counts['decision']} decisions from {job.filename}.")
    yield


def embed_restored(job: Import) -> Iterator[None]:
    unerased = job.organisation.memories.exclude(status=Status.ERASED)
    waiting = unerased.filter(~Exists(Embedding.objects.filter(memory=OuterRef("pk")))).order_by("pk")
    left, after = waiting.count(), UUID(int=0)
    while candidates := list(waiting.filter(pk__gte=after)[: staging.BATCH_ROWS]):
        batch = next(staging.in_batches(candidates, lambda memory: len(memory.content)))
        embedded = dict(zip(batch, vectors.embed_each([memory.content for memory in batch]), strict=True))
        left, after = left - len(batch), batch[-1].pk
        with decision_log.locked(job.organisation), steps.step(job):
            # One may have been erased while the model ran.
            vectors.store({memory: embedded[memory] for memory in waiting.filter(pk__in=[m.pk for m in batch])})
            job.progress, job.error = max(1 - left / max(job.imported, 1), 0), ""
        yield
    with steps.step(job):
        PendingCheck.objects.filter(memory__organisation=job.organisation, due_at=PARKED).update(due_at=timezone.now())
        nudge("conflicts.tasks.run_due_checks")
        steps.finish(job, ImportStatus.DONE)


def _require_complete(job: Import) -> dict[str, int]:
    found = dict(job.staged_rows.values_list("table").annotate(rows=Count("*")))
    counts = {name: found.get(name, 0) for name in TABLES}
    last = job.staged_rows.get(number=job.rows)
    if last.table != END:
        raise damaged("Its end is missing, so it was probably cut short. Export it again.")
    if json.loads(last.body)["counts"] != counts:
        raise damaged("Rows were added or removed after it was made.")
    return counts


class _Restoration:
    def __init__(self, job: Import) -> None:
        self.job = job
        self.version = staged_version(job)
        # Then the original is on this instance too, and the copy gets new ids throughout.
        self.ids_are_taken = any(
            table.model._default_manager.filter(pk__in=job.staged_rows.filter(table=name).values("key")).exists()
            for name, table in TABLES.items()
            if "id" in table.columns
        )

    def run(self) -> None:
        try:
            for table in TABLES.values():
                staged = self.job.staged_rows.filter(table=table.name).order_by("number").iterator(staging.BATCH_ROWS)
                for rows in staging.in_batches(staged, lambda row: len(row.body)):
                    self._insert(table, {row: json.loads(row.body) for row in rows})
            staging.refresh_statistics(*(table.model for table in TABLES.values()))
            assign_cases(self.job.organisation.conflicts.all())
            connection.check_constraints()  # Now, because a dry run never reaches its commit.
        except (IntegrityError, DataError) as error:
            # The error's own text would quote the row.
            constraint = getattr(getattr(error.__cause__, "diag", None), "constraint_name", None)
            raise damaged(
                f"The database refused a row{f', by its constraint {constraint}' if constraint else ''}."
            ) from None

    def _insert(self, table: Table, rows: dict[StagedRow, dict[str, Any]]) -> None:
        for column, target in table.references.items():
            self._require_within_export(rows, column, target)
        values = [self._values(table, row) for row in rows.values()]
        if self.version == 1:
            upgrades.complete(table, values)
        if table.model is Conflict:
            self._find_rulings(values)
        elif table.model is Policy:
            table.rows_of(self.job.organisation).filter(workflow__in=[row["workflow"] for row in values]).delete()
        elif table.model is TriageRule:
            names = [row["name"] for row in values if not row["deleted_at"]]
            table.rows_of(self.job.organisation).filter(name__in=names, deleted_at=None).delete()
        table.model._default_manager.bulk_create(table.model(**row) for row in values)
        if table.model is Policy:
            for row in values:  # Saving has just set it to now.
                Policy.objects.filter(pk=row["id"]).update(updated_at=row["updated_at"])

    def _require_within_export(self, rows: dict[StagedRow, dict[str, Any]], column: str, target: Table) -> None:
        """This is what keeps an export from attaching anything to another organisation's rows."""
        ids = {values[column] for values in rows.values()} - {None}
        found = self.job.staged_rows.filter(table=target.name, key__in=ids).values_list("key", flat=True)
        if missing := ids - {str(key) for key in found}:
            line = next(row.line for row, values in rows.items() if values[column] in missing)
            raise damaged(f"Its {column} is not in the export.", line)

    def _values(self, table: Table, row: dict[str, Any]) -> dict[str, Any]:
        values: dict[str, Any] = row | {name: self._id(row[name]) for name in ("id", "ruled_by") if name in row}
        for column in table.references:
            values[f"{column}_id"] = self._id(values.pop(column))
        if table.owner == "organisation":
            values["organisation"] = self.job.organisation
        if table.model is PendingCheck:
            values["due_at"] = PARKED
        return values

    def _id(self, exported: str | None) -> UUID | None:
        if exported is None:
            return None
        if not self.ids_are_taken:
            return UUID(exported)
        # The first bytes stay, because ids order the rows of an import that have one time.
        return UUID(bytes=UUID(exported).bytes[:6] + uuid5(self.job.organisation.pk, exported).bytes[6:])

    def _find_rulings(self, conflicts: list[dict[str, Any]]) -> None:
        rulings = Ruling.objects.filter(
            decision__organisation=self.job.organisation, conflict__in=[row["id"] for row in conflicts]
        )
        ids = {(ruling.conflict_id, ruling.decision_id): ruling.pk for ruling in rulings}
        for row in conflicts:
            row["ruling_id"] = ids.get((row["id"], row.pop("ruled_by")))
