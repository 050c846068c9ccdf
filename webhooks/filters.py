import django_filters

from webhooks.models import PING, DeliveryQuerySet, DeliveryStatus, Event


class DeliveryFilter(django_filters.FilterSet):
    status = django_filters.ChoiceFilter(label="Status", choices=DeliveryStatus.choices, empty_label="Any status")
    event = django_filters.ChoiceFilter(
        label="Event", choices=[(event, event) for event in [*Event.values, PING]], empty_label="Any event"
    )


class DeliveryLogFilter(DeliveryFilter):
    """For the page, where someone who asks what failed also means what is still being retried."""

    status = django_filters.ChoiceFilter(
        label="Status",
        method="with_status",
        choices=[("pending", "Pending"), ("delivered", "Delivered"), ("failed", "Failed or retrying")],
        empty_label="Any status",
    )

    def with_status(self, deliveries: DeliveryQuerySet, name: str, status: str) -> DeliveryQuerySet:
        return deliveries.failed_so_far() if status == DeliveryStatus.FAILED else deliveries.filter(status=status)
