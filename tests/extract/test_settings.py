"""Settings files: each value stays with the keys and the section that it is under."""

import pytest

from ragctl.ingest.outline import Outline


@pytest.fixture
def place(read):
    def place(name, text, value):
        outline = Outline(100, len)
        (found,) = [
            placed for block in read(name, text) if value in (placed := outline.place(block, 1)).block.text
        ]
        return found.context

    return place


@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize(
    ("value", "keys"), [("11", "test > db"), ("22", "live > db"), ("33", "live"), ("44", "")]
)
def test_yaml(place, gap, value, keys):
    text = f"test:\n  db:\n    port: 11\n{gap}live:\n{gap}  db:\n    port: 22\n{gap}  size: 33\nversion: 44\n"
    assert place("a.yaml", text, value) == keys


def test_one_of_several_yaml_documents_and_an_item_of_a_list(place):
    one = "kind: Job\nmetadata:\n  name: {}\nsteps:\n- name: pack\n  limits:\n    cpu:\n      most: {}\n"
    text = f"{one.format('day', 11)}---\n{one.format('night', 22)}"
    assert place("a.yml", text, "22") == "Job night > steps > name: pack > limits > cpu"


@pytest.mark.parametrize("name", ["a.ini", "a.toml"])
def test_a_section_reaches_over_blank_lines(place, name):
    assert place(name, "[test]\nport = 11\n\n[live]  # real\nhost = 'b'\n\nport = 22\n", "22") == "live"
