package io.firn.tools.emulator.syntax;

import java.util.Set;

/** Words that are names only in double quotes. */
final class Keywords {
  /** Snowflake's reserved words, except those that it reserves only in some places. */
  static final Set<String> RESERVED =
      Set.of(
          ("ALL ALTER AND ANY AS BETWEEN BY CHECK COLUMN CONNECT CREATE CURRENT DELETE DISTINCT DROP"
                  + " ELSE EXISTS FOLLOWING FOR FROM GRANT GROUP HAVING ILIKE IN INCREMENT INSERT"
                  + " INTERSECT INTO IS LIKE MINUS NOT NULL OF ON OR ORDER QUALIFY REGEXP REVOKE RLIKE"
                  + " ROW ROWS SAMPLE SELECT SET SOME START TABLE TABLESAMPLE THEN TO TRIGGER UNION"
                  + " UNIQUE UPDATE VALUES WHENEVER WHERE WITH")
              .split(" "));

  static final Set<String> NEVER_AN_ALIAS =
      Set.of(
          "CROSS FULL INNER JOIN LATERAL LEFT NATURAL RIGHT USING ASOF LIMIT OFFSET FETCH EXCEPT WHEN"
              .split(" "));

  private Keywords() {}
}
