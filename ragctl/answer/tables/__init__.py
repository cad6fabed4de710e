"""Questions that are computed over tables. A query is written, checked, run and put into words.

route        decides whether a table answers, and which
sheet        a table as a query sees it; `loading` reads one, `periods` turns it, `links` joins it to others
terms        what the question gives: the cells that it `mentions`, its numbers and dates
plain        writes the query where every word is accounted for
writing      has the generator write it, over a `schema` and under a `grammar`
drafting     takes it from there, through the rest:
joining      joins the tables that its columns are in
literals     ties its values to cells
pruning      takes out what the question gives no ground for
conditions   checks that it has all that the question asks
shaping      adds what a reader needs: whose figure it is, and what it was ranked by
apart        keeps currencies apart, and a budget from what was spent
accounting   says which rows were used, and which were left out
computing    runs it
wording      the result; `phrases` and `figures` supply its words and numbers
remarks      what was done, and what was left out
"""
