import json
from uuid import UUID

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.sessions import PageRequest, follows_link_to
from common.paging import requested_page
from policies.services import notified_urls
from webhooks.bodies import body_of
from webhooks.filters import DeliveryLogFilter
from webhooks.forms import AddWebhookForm, EditWebhookForm
from webhooks.models import Event, Webhook
from webhooks.services import subscriptions


@require_safe
def webhook_list(request: PageRequest) -> HttpResponse:
    webhooks = subscriptions.list_webhooks(request.actor)
    context = {"webhooks": webhooks, "policy_urls": notified_urls(request.actor.organisation)}
    return render(request, "webhooks/list.html", context)


@require_http_methods(["GET", "POST"])
def add_webhook(request: PageRequest) -> HttpResponse:
    request.actor.require_admin("manage webhooks")
    defaults = Webhook(events=[Event.CONFLICT_OPENED, Event.REVIEW_OVERDUE])
    form = AddWebhookForm(request.POST or None, initial=model_to_dict(defaults, ["events", "overdue_after_minutes"]))
    if form.is_valid():
        with form.catching_refusals():
            return _show_secret(request, subscriptions.create_webhook(actor=request.actor, **form.cleaned_data))
    return render(request, "webhooks/edit.html", {"form": form})


@require_http_methods(["GET", "POST"])
def edit_webhook(request: PageRequest, pk: UUID) -> HttpResponse:
    webhook = subscriptions.get_webhook(request.actor, pk)
    initial = model_to_dict(webhook, list(EditWebhookForm.base_fields)) | {"url": webhook.masked_url}
    form = EditWebhookForm(request.POST or None, initial=initial)
    if form.is_valid():
        with form.catching_refusals():
            subscriptions.update_webhook(actor=request.actor, webhook_id=pk, **form.cleaned_data)
            messages.success(request, "Saved the webhook.")
            return redirect(webhook)
    return render(request, "webhooks/edit.html", {"form": form, "webhook": webhook})


@require_safe
@follows_link_to(Webhook)
def webhook_detail(request: PageRequest, pk: UUID) -> HttpResponse:
    webhook = subscriptions.get_webhook(request.actor, pk)
    filters = DeliveryLogFilter(request.GET, subscriptions.list_deliveries(request.actor, pk).defer("payload"))
    context = {
        "webhook": webhook,
        "filter": filters,
        "page": requested_page(request, filters.qs),
        "missed": webhook.deliveries.missed().exclude(failures=0).exists(),
        "is_sending": webhook.is_active and webhook.deliveries.pending().exists(),
        "is_unused": webhook.for_policy and webhook.url not in notified_urls(webhook.organisation),
    }
    return render(request, "webhooks/detail.html", context)


@require_POST
def set_active(request: PageRequest, pk: UUID, active: bool) -> HttpResponse:
    webhook = subscriptions.update_webhook(actor=request.actor, webhook_id=pk, active=active)
    messages.success(request, "Resumed the webhook." if active else "Paused the webhook.")
    return redirect(webhook)


@require_POST
def delete_webhook(request: PageRequest, pk: UUID) -> HttpResponse:
    subscriptions.delete_webhook(actor=request.actor, webhook_id=pk)
    messages.success(request, "Deleted the webhook.")
    return redirect("webhooks")


@require_http_methods(["GET", "POST"])
def rotate_secret(request: PageRequest, pk: UUID) -> HttpResponse:
    if request.method == "GET":
        webhook = subscriptions.get_webhook(request.actor, pk)
        messages.info(request, "A signing secret is shown only once. If you did not copy it, make a new one.")
        return redirect(webhook)
    return _show_secret(request, subscriptions.rotate_secret(actor=request.actor, webhook_id=pk))


@require_POST
def ping(request: PageRequest, pk: UUID) -> HttpResponse:
    return redirect(subscriptions.ping(actor=request.actor, webhook_id=pk))


@require_POST
def redeliver_missed(request: PageRequest, pk: UUID) -> HttpResponse:
    count = subscriptions.redeliver_missed(actor=request.actor, webhook_id=pk)
    messages.success(request, f"Queued {count:,} deliver{pluralize(count, 'y,ies')}.")
    return redirect("webhook", pk)


@require_safe
@follows_link_to(Webhook)
def delivery_detail(request: PageRequest, pk: UUID, delivery_id: UUID) -> HttpResponse:
    delivery = subscriptions.get_delivery(request.actor, pk, delivery_id)
    body = json.dumps(body_of(delivery), indent=2, ensure_ascii=False)
    return render(request, "webhooks/delivery.html", {"delivery": delivery, "webhook": delivery.webhook, "body": body})


@require_POST
def redeliver(request: PageRequest, pk: UUID, delivery_id: UUID) -> HttpResponse:
    return redirect(subscriptions.redeliver(actor=request.actor, webhook_id=pk, delivery_id=delivery_id))


def _show_secret(request: PageRequest, webhook: Webhook) -> HttpResponse:
    """Shown in this reply and not after a redirect, so that it never passes through the session or a cookie."""
    return render(request, "webhooks/secret.html", {"webhook": webhook})
