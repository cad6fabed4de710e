import json

from tests.fields.conftest import FIELDS


def test_cells_are_scored_and_logged(cli, docs, invoices, tmp_path):
    (tmp_path / "fields.txt").write_text("\n".join(FIELDS))
    labels = [["a.md", "Acme", "2031-07-10", 2380], ["b.md", None, "2031-01-01", -4.5]]
    lines = (json.dumps(dict(zip(("file", "vendor", "due", "total"), row, strict=True))) for row in labels)
    (tmp_path / "expected.jsonl").write_text("\n".join(lines))
    report = cli("bench", "fields", tmp_path, "--answers", log := tmp_path / "cells.jsonl", "--json").json
    assert report["rows"][-1] == {"field": "all", "cells": 6, "right": 3 / 5, "wrong": 2 / 6}
    assert [json.loads(line)["verdict"] for line in log.read_text().splitlines()][3:5] == [
        "wrong",
        "declined",
    ]
