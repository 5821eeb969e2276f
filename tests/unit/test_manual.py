import re

import pytest
from support.manual import INTEGRATION_PAGES, PAGES, ROOT, RUNTIME_PAGES, run_examples

import optproto

WITH_LINKS = [*PAGES, ROOT / "CHANGELOG.md"]
WITH_EXAMPLES = [
    p
    for p in PAGES
    if p not in RUNTIME_PAGES + INTEGRATION_PAGES and "```" in p.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page)


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    links = {
        page: [
            (page.parent / link).resolve()
            for link in re.findall(r"\]\((?!http)([^)# ]+)[)#]", page.read_text(encoding="utf-8"))
        ]
        for page in WITH_LINKS
    }
    assert [link for targets in links.values() for link in targets if not link.exists()] == []
    assert {page.resolve() for page in WITH_LINKS[1:]} <= set(links[ROOT / "README.md"])


def test_links_to_sections_lead_somewhere():
    def sections(page):
        titles = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    assert [
        f"{page.name}: {target}#{section}"
        for page in WITH_LINKS
        for target, section in re.findall(
            r"\]\(([\w./-]*)#([^)]+)\)", page.read_text(encoding="utf-8")
        )
        if section not in sections(page.parent / target if target else page)
    ] == []


def test_one_page_lists_every_public_name():
    page = (ROOT / "docs/functions.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"`(\w+)`", "".join(re.findall(r"(?m)^\| \[.*? \|", page))))
    methods = {name for name in vars(optproto.Options) if name[0] != "_"}
    assert listed == {*optproto.__all__, *methods, "replace"}
