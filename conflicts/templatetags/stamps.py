from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from conflicts.forms import ShownField
from conflicts.models import Conflict

register = template.Library()


@register.simple_tag
def shown_as(conflict: Conflict) -> SafeString:
    """A hidden field with which a form says how its page showed the conflict."""
    return format_html('<input type="hidden" name="shown" value="{}">', ShownField.value_for(conflict))
