"""Reads a page as a browser would, for tests that use Django's client."""

import re
from html import unescape
from urllib.parse import urljoin


def text_of(response):
    """The words of its main part."""
    main = re.search("<main.*</main>", response.text, re.S)[0]
    return " ".join(unescape(re.sub(r"<[^>]*>", "", main)).split())


def fields_of(response, form_marker):
    """What the inputs of the first form with `form_marker` in it would send, by name."""
    form = next(form for form in re.findall(r"<form.*?</form>", response.text, re.S) if form_marker in form)
    fields = {}
    for tag in re.findall(r"<input[^>]*>", form):
        attributes = {name: unescape(value) for name, value in re.findall(r'([\w-]+)="([^"]*)"', tag)}
        if attributes.get("type") not in ("checkbox", "radio") or " checked" in tag:
            fields.setdefault(attributes["name"], []).append(attributes.get("value", "on" if " checked" in tag else ""))
    return fields


def link_to(response, words):
    """The address of the first link with these words in it."""
    links = re.findall(r'<a [^>]*href="([^"]*)"[^>]*>(.*?)</a>', response.text, re.S)
    address = next(unescape(address) for address, label in links if words in unescape(label))
    return urljoin(response.request["PATH_INFO"], address)
