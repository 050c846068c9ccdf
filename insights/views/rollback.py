from typing import Any

from django.db.models import prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from accounts.sessions import PageRequest
from common.paging import requested_page
from common.toasts import announce
from conflicts.services.review.log import entries_for
from insights.forms import SUBJECTS, ConfirmationForm, SelectionForm
from insights.services.rollback import Rollback, list_rollbacks, preview_rollback, roll_back
from insights.services.selection import described, last_to_revert, recent_reviewers
from memories.models import Memory

EARLIER_ROLLBACKS = 5


@require_http_methods(["GET", "POST"])
def rollback(request: PageRequest) -> HttpResponse:
    """The address holds the selection, which is previewed. Posting confirms that preview."""
    actor = request.actor
    actor.require_admin("roll back decisions")
    subject = next((name for name in SUBJECTS if name in request.GET or name == request.GET.get("by")), "agent")
    form = SelectionForm(request.GET if subject in request.GET else None, subject=subject, actor=actor)
    confirmation = ConfirmationForm(request.POST if request.method == "POST" else None)
    context = {
        "subjects": SUBJECTS,
        "subject": subject,
        "form": form,
        "confirmation": confirmation,
        "names": recent_reviewers(actor) if subject == "reviewer" else [],
        "earlier": list_rollbacks(actor)[:EARLIER_ROLLBACKS],
    }
    if form.is_valid():
        with form.catching_refusals():
            selection = form.selection()
            if confirmation.is_valid():
                with confirmation.catching_refusals():
                    if decision := roll_back(actor=actor, selection=selection, **confirmation.cleaned_data).decision:
                        announce(request, decision, f"Rolled back {described(selection, actor=actor)}.")
                    return redirect(request.get_full_path())
            preview = preview_rollback(actor=actor, selection=selection)
            context |= _listing(request, preview)
            context["reverted_by"] = last_to_revert(selection, actor=actor) if preview.is_empty else None
    return render(request, "insights/rollback.html", context)


def _listing(request: PageRequest, preview: Rollback) -> dict[str, Any]:
    """One page of one of the preview's lists, with the details that only the rows on it need."""
    lists: dict[str, list[Any]] = {"memories": preview.moves, "decisions": preview.reverted, "left": preview.left_alone}
    shown = request.GET.get("show", "")
    if shown not in lists:
        shown = next((name for name, rows in lists.items() if rows), "memories")
    page = requested_page(request, lists[shown])
    if shown == "decisions":
        prefetch_related_objects(list(page), "note", "reversals__undo", "reverted__target")
        return {"preview": preview, "shown": shown, "page": page, "rows": entries_for(page, actor=request.actor)}
    texts = dict(Memory.objects.filter(pk__in=[row.memory.pk for row in page]).values_list("pk", "content"))
    for row in page:
        row.memory.content = texts[row.memory.pk]
    return {"preview": preview, "shown": shown, "page": page, "rows": page}
