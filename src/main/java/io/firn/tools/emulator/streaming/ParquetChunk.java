package io.firn.tools.emulator.streaming;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import com.github.luben.zstd.Zstd;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import org.apache.parquet.column.values.rle.RunLengthBitPackingHybridDecoder;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/**
 * The columns of one chunk of a blob. A chunk is a Parquet file of the narrow kind that Snowflake's
 * scanner demands: flat, one row group, one plainly encoded page per column. General readers do not
 * serve, since its annotations mislead them: BINARY is marked as text, and times as decimals.
 *
 * @param columns by the table column's ordinal; a value is null, a Boolean, a Double, a byte[] or
 *     an unscaled BigInteger
 */
record ParquetChunk(int rows, Map<Integer, @Nullable Object[]> columns) {
  private static final int TRAILER = 8; // the footer's length, then "PAR1"

  static ParquetChunk read(byte[] file) throws IOException {
    int footer = ByteBuffer.wrap(file).order(LITTLE_ENDIAN).getInt(file.length - TRAILER);
    FileMetaData meta = Util.readFileMetaData(from(file, file.length - TRAILER - footer));
    if (meta.row_groups.size() != 1) {
      throw new IOException("a chunk must have exactly one row group");
    }
    int rows = Math.toIntExact(meta.num_rows);
    Map<Integer, @Nullable Object[]> columns = new HashMap<>();
    int next = 1; // the first element of the schema is its root
    for (var column : meta.row_groups.get(0).columns) {
      SchemaElement field = meta.schema.get(next++);
      columns.put(field.field_id, values(page(file, column.meta_data, rows), field, rows));
    }
    return new ParquetChunk(rows, columns);
  }

  private static byte[] page(byte[] file, ColumnMetaData column, int rows) throws IOException {
    InputStream in = from(file, Math.toIntExact(column.data_page_offset));
    PageHeader header = Util.readPageHeader(in);
    if (header.type != PageType.DATA_PAGE
        || header.data_page_header.encoding != Encoding.PLAIN
        || header.data_page_header.num_values != rows) {
      throw new IOException("a column must be one plainly encoded page");
    }
    byte[] packed = in.readNBytes(header.compressed_page_size);
    return switch (column.codec) {
      case ZSTD -> Zstd.decompress(packed, header.uncompressed_page_size);
      case GZIP -> new GZIPInputStream(from(packed, 0), 1 << 16).readAllBytes();
      default -> throw new IOException("a chunk cannot be compressed with " + column.codec);
    };
  }

  private static @Nullable Object[] values(byte[] page, SchemaElement field, int rows)
      throws IOException {
    ByteBuffer data = ByteBuffer.wrap(page).order(LITTLE_ENDIAN);
    RunLengthBitPackingHybridDecoder present = null;
    if (field.repetition_type == FieldRepetitionType.OPTIONAL) {
      present = new RunLengthBitPackingHybridDecoder(1, from(take(data, data.getInt()), 0));
    }
    @Nullable Object[] values = new Object[rows];
    for (int row = 0, n = 0; row < rows; row++) {
      if (present == null || present.readInt() == 1) {
        values[row] =
            switch (field.type) {
              case BOOLEAN -> (page[data.position() + n / 8] >> (n % 8) & 1) == 1;
              case INT32 -> BigInteger.valueOf(data.getInt());
              case INT64 -> BigInteger.valueOf(data.getLong());
              case FIXED_LEN_BYTE_ARRAY -> new BigInteger(take(data, field.type_length));
              case DOUBLE -> data.getDouble();
              case BYTE_ARRAY -> take(data, data.getInt());
              default -> throw new IOException("no column is stored as " + field.type);
            };
        n++;
      }
    }
    return values;
  }

  private static byte[] take(ByteBuffer data, int length) {
    byte[] bytes = new byte[length];
    data.get(bytes);
    return bytes;
  }

  private static InputStream from(byte[] bytes, int start) {
    return new ByteArrayInputStream(bytes, start, bytes.length - start);
  }
}
