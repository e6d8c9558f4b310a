package io.firn.tools.cli.compare;

import static java.util.stream.Collectors.joining;

import java.util.List;

/**
 * One stream, as SQL.
 *
 * @param key text for each field of the key
 * @param content JSON without the ignored fields
 * @param source what follows FROM
 */
record RecordQuery(List<String> key, String content, String source) {
  static final String ORDER = " ORDER BY part, record_key";

  /**
   * The query that {@link Report} reads, in SQL that Snowflake and DuckDB share. Grouping both
   * streams by key and content joins them without multiplying the rows of a repeated key. Part 0
   * totals the records that have no key, and part 1 the others. Part 2 has every version of each
   * key, but for the keys that have one and the same record on each side.
   */
  static String differences(RecordQuery left, RecordQuery right) {
    return """
        WITH records AS (
          SELECT %s, 1 AS l, 0 AS r FROM %s
          UNION ALL SELECT %s, 0 AS l, 1 AS r FROM %s),
        versions AS (SELECT k, content, SUM(l) AS lefts, SUM(r) AS rights FROM records GROUP BY k, content)
        SELECT CASE WHEN k IS NULL THEN 0 ELSE 1 END AS part, NULL AS record_key, NULL AS record,
            SUM(lefts) AS on_left, SUM(rights) AS on_right, SUM(ABS(lefts - rights)) AS unmatched
          FROM versions GROUP BY 1
        UNION ALL SELECT 2, k, content, lefts, rights, 0 FROM versions
          WHERE k IS NOT NULL
            AND (lefts <> 1 OR rights <> 1 OR k IN (SELECT k FROM versions GROUP BY k HAVING COUNT(*) > 1))
        """
        .formatted(left.columns(), left.source, right.columns(), right.source);
  }

  /** Doubling the commas in the parts of a key keeps different keys apart. */
  private String columns() {
    String joined =
        key.size() == 1
            ? key.get(0)
            : key.stream()
                .map(part -> "REPLACE(" + part + ", ',', ',,')")
                .collect(joining(" || ', ' || "));
    return joined + " AS k, " + content + " AS content";
  }
}
