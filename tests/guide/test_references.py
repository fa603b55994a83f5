"""What the manual points at is there."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [*ROOT.glob("*.md"), *MANUAL, *ROOT.glob("examples/**/README.md")]
_SOURCE = re.compile(
    r"(agents|approvals|benchmarks|deploy|examples|platform|scripts|signoff|templates|tests)"
    r"/[\w/@-]*(\.\w+)?"
)


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def spans(page):
    return [span for block in parse(page) for span in block.children or ()]


def links(page):
    targets = (span.attrs.get("href") or span.attrs.get("src") for span in spans(page))
    for target in filter(None, targets):
        path, _, anchor = target.partition("#")
        if ":" not in path:
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    blocks = parse(page)
    headings = [blocks[at + 1] for at, block in enumerate(blocks) if block.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", each.content.lower()).replace(" ", "-") for each in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    known = {page: anchors(page) for page in PAGES}
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in known.get(target, ()))
    ]
    assert broken == []


def test_every_path_in_the_source_exists():
    def exists(path):
        places = [ROOT / path, ROOT / "platform" / path]
        return any(place.exists() or place.with_suffix(".py").exists() for place in places)

    missing = [
        f"{page.name}: {span.content}"
        for page in PAGES
        for span in spans(page)
        if span.type == "code_inline" and _SOURCE.fullmatch(span.content)
        if not exists(span.content)
    ]
    assert missing == []


def test_the_readme_lists_every_page():
    assert set(MANUAL) - {target for target, _ in links(ROOT / "README.md")} == set()
