package io.firn.tools.emulator.sql;

import io.firn.tools.emulator.access.Access;
import io.firn.tools.emulator.access.Securable;
import io.firn.tools.emulator.access.Securable.Grant;
import io.firn.tools.emulator.access.Securable.Kind;
import io.firn.tools.emulator.store.Name;
import io.firn.tools.emulator.store.Table;
import io.firn.tools.emulator.store.Transaction;
import io.firn.tools.emulator.syntax.SqlTokens;
import io.firn.tools.emulator.syntax.TypeParser;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * SNOWFLAKE.ACCOUNT_USAGE's views of what streaming costs. The emulator bills nothing, so they are
 * plain tables that stay empty until their owner fills them.
 */
public final class AccountUsage {
  static final Name SCHEMA = Name.of("SNOWFLAKE", "ACCOUNT_USAGE");

  private static final String SPAN = "START_TIME TIMESTAMP_LTZ, END_TIME TIMESTAMP_LTZ, ";
  private static final String PLACE =
      "DATABASE_ID NUMBER, DATABASE_NAME VARCHAR, SCHEMA_ID NUMBER, SCHEMA_NAME VARCHAR, ";
  private static final String CREDITS =
      "CREDITS_USED NUMBER(38,9), CREDITS_USED_COMPUTE NUMBER(38,9), CREDITS_USED_CLOUD_SERVICES NUMBER(38,9)";
  private static final Map<String, String> VIEWS =
      Map.of(
          "SNOWPIPE_STREAMING_CLIENT_HISTORY",
          "CLIENT_NAME VARCHAR, SNOWFLAKE_PROVIDED_ID VARCHAR, EVENT_TIMESTAMP TIMESTAMP_LTZ,"
              + " EVENT_TYPE VARCHAR, BLOB_SIZE_BYTES NUMBER",
          "SNOWPIPE_STREAMING_FILE_MIGRATION_HISTORY",
          SPAN
              + PLACE
              + "CREDITS_USED FLOAT, NUM_BYTES_MIGRATED NUMBER, NUM_ROWS_MIGRATED NUMBER,"
              + " TABLE_ID NUMBER, TABLE_NAME VARCHAR",
          "METERING_HISTORY",
          "SERVICE_TYPE VARCHAR, "
              + SPAN
              + "ENTITY_ID NUMBER, ENTITY_TYPE VARCHAR, NAME VARCHAR, "
              + PLACE
              + CREDITS
              + ", BYTES NUMBER, \"ROWS\" NUMBER, FILES NUMBER",
          "PIPES",
          "PIPE_ID NUMBER, PIPE_NAME VARCHAR, PIPE_SCHEMA_ID NUMBER, PIPE_SCHEMA VARCHAR,"
              + " PIPE_CATALOG_ID NUMBER, PIPE_CATALOG VARCHAR, PIPE_OWNER VARCHAR, DEFINITION VARCHAR,"
              + " CREATED TIMESTAMP_LTZ, DELETED TIMESTAMP_LTZ",
          "WAREHOUSE_METERING_HISTORY",
          SPAN
              + "WAREHOUSE_ID NUMBER, WAREHOUSE_NAME VARCHAR, "
              + CREDITS
              + ", CREDITS_ATTRIBUTED_COMPUTE_QUERIES NUMBER(38,9)",
          "QUERY_ATTRIBUTION_HISTORY",
          SPAN
              + "QUERY_ID VARCHAR, WAREHOUSE_ID NUMBER, WAREHOUSE_NAME VARCHAR, QUERY_TAG VARCHAR,"
              + " USER_NAME VARCHAR, CREDITS_ATTRIBUTED_COMPUTE FLOAT, CREDITS_USED_QUERY_ACCELERATION FLOAT");

  private AccountUsage() {}

  /** Creates the views. Whoever is granted USAGE of their database can read them all. */
  public static List<Securable> create(Transaction transaction, String owner)
      throws SQLException, IOException {
    List<Securable> objects = new ArrayList<>();
    objects.add(Securable.of(Kind.DATABASE, SCHEMA.parent(), owner));
    objects.add(
        Securable.of(Kind.SCHEMA, SCHEMA, owner)
            .with(new Grant("USAGE", Kind.ROLE, Access.PUBLIC), true));
    for (Map.Entry<String, String> view : VIEWS.entrySet()) {
      Table table = new Table(SCHEMA.child(view.getKey()), view.getKey(), 0, List.of(), Set.of());
      SqlTokens in = new SqlTokens(view.getValue());
      do {
        table = table.withNewColumn(in.identifier(), TypeParser.read(in), true, null);
      } while (in.accept(","));
      transaction.save(table);
      objects.add(
          Securable.of(Kind.TABLE, table.name(), owner)
              .with(new Grant("SELECT", Kind.ROLE, Access.PUBLIC), true));
    }
    return objects;
  }
}
