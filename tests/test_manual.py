"""The manual against the product."""

import re
from pathlib import Path

from tests.upgrade.surface import READS_VARIABLE

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "training/README.md", *ROOT.glob("docs/*.md")]


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
    return anchor in [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_link_leads_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)(\S+?)\)", page.read_text())]
    assert len(links) > 50
    assert [(page.name, link) for page, link in links if not leads_somewhere(page, link)] == []


def test_every_setting_is_named():
    manual = "".join(page.read_text() for page in PAGES)
    names = set(READS_VARIABLE.findall((ROOT / "memory_project/settings.py").read_text())) - {"SERVER_SOFTWARE"}
    assert len(names) > 30
    assert [name for name in names if not re.search(rf"\b{name}\b", manual)] == []
