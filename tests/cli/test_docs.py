import re
import runpy
from pathlib import Path

import pytest

from ragctl.config import FILE_KEYS

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_and_completions_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs" / "scripts" / "generate.py"))["generated"]().items():
        assert path.read_text("utf-8") == text, "run: python docs/scripts/generate.py"


def test_completion_offers_a_commands_flags(process, monkeypatch):
    for name, value in {
        "_RAGCTL_COMPLETE": "complete_bash",
        "COMP_WORDS": "ragctl ask --ex",
        "COMP_CWORD": "2",
    }.items():
        monkeypatch.setenv(name, value)
    assert process("ragctl").out.split() == ["--extractive"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / (name or page.name)
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_page_and_setting_is_listed():
    readme, settings = (
        (ROOT / "README.md").read_text("utf-8"),
        (ROOT / "docs" / "settings.md").read_text("utf-8"),
    )
    assert [page.name for page in PAGES[2:] if f"docs/{page.name}" not in readme] == []
    assert [key for key in FILE_KEYS if f"`{key}`" not in settings] == []
