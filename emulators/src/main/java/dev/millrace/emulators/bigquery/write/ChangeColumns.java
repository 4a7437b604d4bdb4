package dev.millrace.emulators.bigquery.write;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import dev.millrace.emulators.bigquery.row.BadRow;
import dev.millrace.emulators.bigquery.row.Column;
import dev.millrace.emulators.bigquery.row.ColumnType;
import dev.millrace.emulators.bigquery.table.RowChange;
import dev.millrace.emulators.bigquery.table.StoredRow;
import dev.millrace.emulators.bigquery.table.Table;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The two pseudo-columns of change data capture. */
final class ChangeColumns {
  static final Column TYPE = Column.plain("_CHANGE_TYPE", ColumnType.STRING);
  static final Column SEQUENCE = Column.plain("_CHANGE_SEQUENCE_NUMBER", ColumnType.STRING);

  private static final int MAX_COLUMNS = 2000;
  private static final Pattern SECTIONS =
      Pattern.compile("\\p{XDigit}{1,16}(/\\p{XDigit}{1,16}){0,3}");

  private ChangeColumns() {}

  static void checkAllowed(StreamName stream, Table table) {
    if (!stream.isDefault()) {
      throw WriteError.invalid("_CHANGE_TYPE can be written to the default stream only.");
    }
    if (table.definition().primaryKey().isEmpty()) {
      throw WriteError.invalid(
          "Table " + table.name() + " needs a primary key to take upserts and deletes.");
    }
    if (table.columns().size() > MAX_COLUMNS) {
      throw WriteError.invalid("Change data capture allows " + MAX_COLUMNS + " top-level columns.");
    }
  }

  /** Takes the pseudo-columns out of a checked row. Throws {@link BadRow}. */
  static RowChange extract(ObjectNode row, List<String> keyColumns, long partition) {
    String type = row.path(TYPE.name()).asText();
    if (!type.equals("UPSERT") && !type.equals("DELETE")) {
      throw new BadRow("The given value is not a valid CHANGE_TYPE: '" + type + "'");
    }
    List<String> key = RowChange.key(keyColumns, row);
    if (key.size() < keyColumns.size()) {
      throw new BadRow("The primary key " + keyColumns + " cannot hold NULL.");
    }
    row.remove(TYPE.name());
    JsonNode sequence = row.remove(SEQUENCE.name());
    return new RowChange(
        key,
        sequence == null ? List.of() : sections(sequence.asText()),
        type.equals("DELETE")
            ? Optional.empty()
            : Optional.of(new StoredRow(partition, row.toString())));
  }

  private static List<Long> sections(String text) {
    if (!SECTIONS.matcher(text).matches()) {
      throw new BadRow("The given value is not a valid CHANGE_SEQUENCE_NUMBER: '" + text + "'");
    }
    return Splitter.on('/')
        .splitToStream(text)
        .map(section -> Long.parseUnsignedLong(section, 16))
        .toList();
  }
}
