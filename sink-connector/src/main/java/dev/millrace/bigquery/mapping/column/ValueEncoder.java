package dev.millrace.bigquery.mapping.column;

import dev.millrace.bigquery.encode.RowWriter;
import dev.millrace.bigquery.mapping.value.Misfit;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** Converts values to one column's type and writes them, or throws {@link Misfit}. */
public interface ValueEncoder {
  void write(Object value, @Nullable Schema schema, RowWriter out);
}
