import re
from pathlib import Path

import pytest

from davenport.config.general import BareSettings, GeneralSettings
from davenport.plugins import load_plugins
from docs.list_tools import page

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def read(file):
    return file.read_text("utf-8")


def test_the_tool_reference_is_that_of_the_registry():
    assert read(ROOT / "docs/tools.md").rstrip() == page(), "see docs/list_tools.py"


def test_every_setting_is_documented():
    classes = [BareSettings, GeneralSettings, *(p.settings for p in load_plugins().providers)]
    text = read(ROOT / "docs/configuration.md")
    names = {name.upper() for settings in classes for name in settings.model_fields}
    assert {name for name in names if not re.search(rf"[`_]{name}`", text)} == set()


@pytest.mark.parametrize("file", PAGES, ids=lambda file: file.name)
def test_every_link_leads_somewhere(file):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", read(file))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = file.parent / path if path else file
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", read(target))
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_readme_lists_every_page():
    readme = read(ROOT / "README.md")
    assert [p.name for p in ROOT.glob("docs/*.md") if f"docs/{p.name}" not in readme] == []
