from ragctl.bench import latency


def test_a_quote_that_followed_a_reading_is_timed_apart_from_a_plain_one():
    replies = [("quick", 0), ("quick", 30), ("read", 40)]
    routes = [latency._route({"route": route, "usage": {"completion_tokens": n}}) for route, n in replies]
    rows = latency._by_route(routes, {"ask, warm": [1, 21, 20]}, {"ask, warm": [True] * 3}, [0] * 3)
    medians = {row["route"]: row["median_s"] for row in rows}
    assert medians == {"any": 20, "quick": 1, "quick, after reading": 21, "read": 20}
