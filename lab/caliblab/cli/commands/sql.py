"""Print a query that pools a big table into a small one that caliblab can read.

Run the query in your warehouse and save its result as CSV. Then give that file to
`caliblab report`, or drop it on the page. Pooled rows have no identity, so clusters
and costs by row need the rows themselves. Scores stay as they are written, so give
`report` their --scale, if they are not probabilities.

example:
  caliblab sql sales.predictions --y-true churned --y-prob score --group region > pool.sql
"""

import argparse

from caliblab.io.frames.sql import aggregation_sql
from caliblab.io.sql_text import DIALECTS


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", metavar="TABLE", help="a table or view, as NAME or SCHEMA.NAME")
    add("--y-true", metavar="COL", required=True, help="the outcome column")
    add("--y-prob", metavar="COL", required=True, help="the score column")
    add("--positive", metavar="LABEL", help="the positive label, unless it is 1, true or yes")
    add("--logits", action="store_true", help="the scores are logits; say so to `report` too")
    add("--split", metavar="COL", help="a column that marks calibration and test rows")
    add("--group", metavar="COL", help="a column of subgroups")
    add("--grade", metavar="COL", help="a column of rating grades")
    add("--time", metavar="COL", help="a column of dates or times, which is pooled by day")
    add(
        "--dialect",
        choices=DIALECTS,
        default="standard",
        help="standard, the default, suits DuckDB, PostgreSQL and SQLite",
    )


def run(arguments: argparse.Namespace) -> int:
    query = aggregation_sql(
        arguments.table,
        arguments.y_true,
        arguments.y_prob,
        positive=arguments.positive,
        split=arguments.split,
        group=arguments.group,
        grade=arguments.grade,
        time=arguments.time,
        logits=arguments.logits,
        dialect=arguments.dialect,
    )
    print(query, end="")
    return 0
