def test_pipeline_feeds_every_configuration_the_same_text(squad, experiment):
    options = ("--part", "perplexity", "--part", "delay", "--interval", 32, "--texts", 1, "--json")
    rows = experiment("pipeline", squad, *options).json["rows"]
    assert [row.get("retrievals") for row in rows] == [0, 0, 7, 7, 7, *[None] * 5]
    assert rows[0]["perplexity"] != rows[1]["perplexity"]


def test_pipeline_compares_answers_and_predictions(beir, script, experiment):
    rows = experiment("pipeline", beir, "--interval", 8, "--json").json["rows"]
    assert [row["contains_gold"] for row in rows[:5]] == [0, 0.5, 0.5, 0.5, 0.5]
    assert [row["machine"] for row in rows[5:]] == ["free, learning", "a core taken, learning"]


def test_scale_checks_private_queries_and_compares_a_cluster(beir, experiment, monkeypatch):
    monkeypatch.setattr("experiments.scale_cluster._ROUNDS", 1)
    parts = ("--part", "cluster", "--part", "private", "--threads", 1, "--json")
    cluster, private = experiment("scale", "--data", beir, *parts).json["rows"]
    assert (cluster["workers"], cluster["chunks"], private["chunks"], private["equal_to_exact"]) == (
        1,
        3,
        3,
        1,
    )


def test_scale_needs_a_database_for_postgres(experiment):
    assert "--publish" in experiment("scale", "--part", "postgres").err


def test_scale_compares_postgres_with_the_local_index(beir, database, experiment, monkeypatch):
    monkeypatch.setattr("experiments.scale_postgres._EDITS", 1)
    scale = ("scale", "--data", beir, "--part", "postgres", "--publish", database, "--json")
    small, large, keyword, *_ = experiment(*scale, "--chunks", 500).json["rows"]
    assert (small["chunks"], large["chunks"], keyword["search"]) == (50, 500, "keyword")
    assert "has an index" in experiment(*scale).json["error"]["message"]


def test_scale_runs_its_three_parts(beir, experiment):
    search, reindex, *growth = experiment(
        "scale", "--data", beir, "--chunks", 60, "--files", 5, "--json"
    ).json["rows"]
    assert (search["graph_kept"], reindex["unchanged_files"]) == (True, 5)
    assert [row["chunks"] for row in growth] == [1, 3]


def test_the_benchmark_of_a_cluster_runs(database, experiment):
    scale = ("scale", "--json", "--threads", 1, "--publish", database, "--part")
    rows = experiment(*scale, "cluster", "--documents", 30).json["rows"]
    assert [row["vectors"] for row in rows] == [False, False, True]
    assert rows[0]["chunks"] > rows[2]["chunks"] > 0
