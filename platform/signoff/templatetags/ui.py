"""What every page may use."""

from django import template
from django.templatetags.static import static
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

register = template.Library()


@register.simple_tag
def icon(name: str) -> SafeString:
    markup = '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>'
    return format_html(markup, static("icons.svg"), name)


@register.simple_tag
def styles(*components: str) -> SafeString:
    links = [(static(f"css/{name}.css"),) for name in components]
    return format_html_join("\n", '<link rel="stylesheet" href="{}">', links)
