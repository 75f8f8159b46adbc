"""The speed peer: the planner's history tallies in DuckDB.

Usage: peer.py HISTORY_FOLDER. Prints the query's time, and counts to check lacuna's against.
It reads no suites, writes no report and looks for no duplicates.
"""

import json
import sys
import time
from pathlib import Path

import duckdb

QUERY = """
WITH line AS MATERIALIZED (
    SELECT type = 'scenario-started' AS is_start, type = 'step-completed' AS is_completion,
           runId, scenarioId, stepId, ts,
           list_position(['PASS', 'FAIL', 'ENV_ERROR', 'INCONCLUSIVE'], verdict)::TINYINT AS v
    FROM read_ndjson(?, ignore_errors = true, columns = {
        type: VARCHAR, ts: TIMESTAMPTZ, runId: VARCHAR,
        scenarioId: VARCHAR, stepId: VARCHAR, verdict: VARCHAR})
), step AS (
    SELECT count_if(done.v = 1) AS passes, count_if(done.v = 2) AS failures,
           count_if(done.v = 3) AS errors, count_if(done.v = 4) AS timeouts,
           count(DISTINCT done.runId) AS runs, max(done.ts) AS seen
    FROM line AS done JOIN line AS began ON began.is_start AND began.runId = done.runId
    WHERE done.is_completion
    GROUP BY began.scenarioId, done.stepId
), whole AS (
    SELECT count(DISTINCT runId) AS run_count, max(ts) AS newest FROM line
)
SELECT any_value(run_count) AS runCount,
       count_if(epoch(newest) - epoch(seen) > 30 * 24 * 3600) AS "step-stale",
       count_if(passes > 0 AND failures > 0 AND runs > 1) AS "step-flaky",
       count_if(errors > 1) AS "step-fragile",
       count_if(timeouts > 1) AS "step-inconclusive-prone"
FROM step, whole
"""


def main(folder: Path) -> None:
    files = sorted(str(file) for file in folder.glob("*.jsonl"))
    connection = duckdb.connect(config={"preserve_insertion_order": False})
    connection.execute("SET enable_progress_bar = false")
    began = time.perf_counter()
    result = connection.execute(QUERY, [files])
    (row,) = result.fetchall()
    seconds = time.perf_counter() - began
    counts = {column[0]: value for column, value in zip(result.description, row, strict=True)}
    print(json.dumps({"duckdb": duckdb.__version__, "bestSeconds": seconds, **counts}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
