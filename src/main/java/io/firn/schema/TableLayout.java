package io.firn.schema;

import io.firn.row.ColumnType;
import io.firn.row.Names;
import io.firn.row.RowSettings;
import io.firn.row.TableName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The layout that a connector's settings describe. It remembers what it has worked out or said. */
final class TableLayout implements Layout {
  private static final Logger LOG = LoggerFactory.getLogger(TableLayout.class);

  /** Topics and field names come from the data, so there may be any number of them. */
  private static final int MAX_REMEMBERED = 10_000;

  /** A transform may route to ever new tables, and a fitter is as large as its table is wide. */
  private static final int MAX_FITTERS = 100;

  static final Column METADATA = variant(Names.METADATA, "Where in Kafka the record came from");
  static final Column CONTENT = variant(Names.CONTENT, "The value of the record");
  static final Column RESCUED = variant(Names.RESCUED, "Fields that could not have their columns");

  private final RowSettings settings;
  private final Map<String, TableName> tables = new HashMap<>();
  private final Map<TableName, ShapeFitter> fitters = new HashMap<>();
  private final Set<String> warned = new HashSet<>();

  TableLayout(RowSettings settings) {
    this.settings = settings;
  }

  @Override
  public TableName tableFor(String topic) {
    TableName table = tables.get(topic);
    if (table == null) {
      table = settings.tableFor(topic);
      LOG.info(
          "Topic {} goes to table {}{}",
          topic,
          table,
          tables.containsValue(table) ? ", which it shares with another topic" : "");
      remember(tables, MAX_REMEMBERED, topic, table);
    }
    return table;
  }

  @Override
  public TableShape newTable(TableName table) {
    return new TableShape(
        table,
        settings.schematized() ? List.of(METADATA) : List.of(METADATA, CONTENT),
        settings.schematized() || settings.v4() || !settings.metadataColumns().isEmpty());
  }

  @Override
  public Fitter fitter(TableShape shape) {
    ShapeFitter fitter = fitters.get(shape.table());
    if (fitter == null && settings.schematized() && !shape.evolvable()) {
      LOG.warn("Firn will add no column for a new field. {}", shape.howToEvolve());
    }
    if (fitter == null || !fitter.shape().equals(shape)) {
      fitter = new ShapeFitter(new ColumnIndex(shape, settings), this::warnOnce);
      remember(fitters, MAX_FITTERS, shape.table(), fitter);
    }
    return fitter;
  }

  private void warnOnce(TableName table, RescuedFields.Mismatch mismatch) {
    if (warned.size() < MAX_REMEMBERED && warned.add(table + " " + mismatch.route().label())) {
      LOG.warn(
          "{} in table {}. Such values are kept in {}; this is logged once for each field.",
          mismatch,
          table,
          Names.RESCUED);
    }
  }

  private static <K, V> void remember(Map<K, V> cache, int limit, K key, V value) {
    if (cache.size() >= limit) {
      cache.clear();
    }
    cache.put(key, value);
  }

  private static Column variant(String name, String comment) {
    return new Column(name, ColumnType.VARIANT, true, false, comment);
  }
}
