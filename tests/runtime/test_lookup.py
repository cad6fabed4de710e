import pytest

from ragctl.runtime.lookup import guesses


def guessed(source, text):
    return bytes(token for token, _ in guesses(source, text))


@pytest.mark.parametrize(
    ("source", "text", "opening"),
    [
        (b"a cat, the hat", b"the ", b"hat"),  # the longer match, and not the first
        (b"xa xb xb", b"x", b"b"),  # of matches as long, what most go on with
        (b"xab xac xac", b"x", b"ac"),
    ],
)
def test_the_likeliest_copy_is_guessed(source, text, opening):
    assert guessed(source, text).startswith(opening)


@pytest.mark.parametrize(("source", "text"), [(b"abc", b"z"), (b"abc", b""), (b"", b"a"), (b"abc", b"abc")])
def test_nothing_is_guessed_without_a_match_that_goes_on(source, text):
    assert guessed(source, text) == b""


def test_a_longer_match_and_an_undisputed_one_have_better_chances():
    def chances(source, text):
        return [chance for _, chance in guesses(source, text)]

    assert chances(b"abcde", b"ab") == pytest.approx([2 / 4, 2 / 4 * 3 / 5, 2 / 4 * 3 / 5 * 4 / 6])
    assert chances(b"abcde", b"b")[0] == pytest.approx(1 / 3)
    assert chances(b"bc bd", b"b")[0] == pytest.approx(1 / 6)
