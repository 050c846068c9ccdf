import django_filters

from webhooks.models import PING, DeliveryStatus, Event


class DeliveryFilter(django_filters.FilterSet):
    status = django_filters.ChoiceFilter(label="Status", choices=DeliveryStatus.choices, empty_label="Any status")
    event = django_filters.ChoiceFilter(
        label="Event", choices=[(event, event) for event in [*Event.values, PING]], empty_label="Any event"
    )
