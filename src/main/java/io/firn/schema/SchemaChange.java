package io.firn.schema;

import java.util.List;

/**
 * All that a batch of records needs changed in one table.
 *
 * @param widened existing columns, each with the longer VARCHAR or wider NUMBER that it needs
 * @param madeNullable names of existing columns that lose NOT NULL
 */
public record SchemaChange(List<Column> added, List<Column> widened, List<String> madeNullable) {}
