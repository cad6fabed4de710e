import pytest

from ragctl.contract.errors import InputError

JAPANESE = "これは日本語の文書です。"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(
            ("cp1252", text)
            for text in (
                "£5 – café",
                "café",
                "It’s 5°C",
                "“Größe” €3",
                "A ação não é fácil",
            )
        ),
        *(
            ("cp1252", text)
            for text in (
                "¿Vienes mañana a la reunión?",
                "Smørrebrød på Ærø",
                "Où est la crème brûlée ?",
            )
        ),
        *(
            (name, "£5 – café")
            for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
        ),
        *((name, JAPANESE) for name in ("shift_jis", "euc_jp", "utf-16")),
        *((name, f"{JAPANESE}\n2024年") for name in ("utf-16-le", "utf-16-be")),
        *((name, "Это документ на русском языке.") for name in ("cp1251", "koi8_r", "utf-16-le")),
        ("cp1252", "Questo non è un errore, ma il file è già aperto. Perché non funziona più?"),
        ("shift_jis", "東京都の天気"),
        ("gbk", "这是一个中文文件，用于测试。"),
        ("big5", "這是一個中文檔案，用於測試。"),
        ("cp949", "이것은 한국어 문서입니다."),
        ("cp1250", "Zażółć gęślą jaźń, proszę pana."),
        ("cp1253", "Αυτό είναι ένα ελληνικό έγγραφο."),
        ("cp1254", "Bu bir Türkçe belgedir, değil mi? Işık açık."),
    ],
)
def test_text_reads_the_same_as_in_utf8(texts, encoding, text):
    assert texts("a.txt", text.encode(encoding)) == [text]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_an_accent_far_into_the_file_decides_the_encoding(texts, encoding):
    assert texts("a.txt", ("plain\n\n" * 30_000 + "£5 – café\n").encode(encoding))[-1] == "£5 – café"


def test_a_cut_byte_does_not_spoil_utf8(texts):
    assert texts("a.log", "Größe café – naïve ".encode() + b"\xe2\x80") == ["Größe café – naïve \ufffd"]


def test_a_stray_byte_in_utf8_costs_only_itself_once_the_encoding_is_named(texts):
    content = "Größe café ".encode() + b"\xff and on"
    assert texts("a.log", content, encoding="utf-8") == ["Größe café \ufffd and on"]


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.html"])
def test_the_chosen_encoding_is_for_what_is_not_unicode(texts, name):
    assert texts(name, "café x".encode("mac_roman"), encoding="mac_roman") == ["café x"]
    assert texts(name, "café x", encoding="mac_roman") == ["café x"]


def test_an_unknown_encoding_is_the_users_error(read):
    with pytest.raises(InputError, match="klingon"):
        read("a.csv", "a", encoding="klingon")


def test_text_is_storable(texts):
    assert texts("a.txt", "a stray\0 zero") == ["a stray zero"]
    assert texts("a.txt", "Größe\0 café") == ["Größe café"]
    assert texts("a.json", r'{"a": "x\ud800y\u0000z"}') == ["a: x\ufffdyz"]
