"""What changed between two versions of a document."""

import pytest

POLICY = (
    "# Travel policy\n\n## Hotels\n\nHotels are capped at ${} a night.\n\n"
    "## Meals\n\nMeals are paid in full.\n\n{}\n"
)
VERSIONS = {
    "travel-2024.md": POLICY.format(90, "## Phones\n\nRoaming calls get refunded."),
    "travel-2026.md": POLICY.format(120, "## Trains\n\nBook second class."),
}


@pytest.fixture
def changes(read_of, script):
    def changes(files, question="What changed?"):
        script.plan, script.picks = {"task": "changes", "searches": [" ".join(files)]}, list(files)
        return read_of(files, question)

    return changes


def test_two_versions_give_the_statements_that_differ(changes):
    result = changes(VERSIONS)
    assert result.answer.splitlines() == [
        "From travel-2024.md to travel-2026.md:",
        "Hotels are capped at $120 (was $90) a night.",
        "Trains: Book second class. (added)",
        "Phones: Roaming calls get refunded. (removed)",
    ]
    cited = [result.citations[n - 1].path for n in result.statements[1].citations]
    assert sorted(path[-7:-3] for path in cited) == ["2024", "2026"]


def test_a_negation_is_a_change(changes):
    answer = changes({"pool v1.txt": "Floats are allowed.", "pool v2.txt": "Floats are not allowed."}).answer
    assert answer.endswith("Floats are not allowed. (was: Floats are allowed.)")


def test_a_changed_verb_gives_the_old_sentence_whole(changes):
    files = {"plan-2024.txt": "The roof budget is $80.", "plan-2026.txt": "The roof budget rose to $95."}
    assert changes(files).answer.endswith("The roof budget rose to $95. (was: The roof budget is $80.)")


def test_many_changes_are_cut_and_counted(changes):
    files = {
        f"fees-v{v}.csv": "Item,Fee\n" + "".join(f"item{n},${n + 100 * v}\n" for n in range(60))
        for v in (1, 2)
    }
    answer = changes(files).answer
    assert len(answer.split()) <= 120
    assert answer.endswith(f"And {60 - answer.count('(was')} more changes.")


def test_two_documents_with_nothing_in_common_are_not_lined_up(changes, script):
    script.found = False
    files = {"pool.md": "# Pool\n\nFloats are allowed.", "roof.md": "# Roof\n\nThe budget is $80."}
    assert changes(files).abstained


def test_a_question_about_one_section_is_read(changes, script):
    script.says = "Hotels are capped at $120 a night."
    assert changes(VERSIONS, "What became of hotels and meals?").answer == script.says


def test_a_document_that_is_picked_in_error_gives_way_to_the_other_version(read_of, script):
    files = VERSIONS | {"travel tips.md": "# Travel tips\n\nPack light."}
    script.plan = {"task": "changes", "searches": ["travel"]}
    script.picks = ["travel tips.md", "travel-2024.md"]
    assert read_of(files, "What changed?").answer.startswith("From travel-2024.md to travel-2026.md:")
