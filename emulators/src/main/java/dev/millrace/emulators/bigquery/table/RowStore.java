package dev.millrace.emulators.bigquery.table;

import static java.util.stream.Collectors.groupingBy;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Joiner;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.function.ObjLongConsumer;
import org.duckdb.DuckDBAppender;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBDriver;

/**
 * Every table's rows, in an in-memory DuckDB. They are kept as checked JSON and typed by views, so
 * that a schema change rewrites nothing and no value is narrowed to a DuckDB type. Not thread-safe.
 */
final class RowStore implements AutoCloseable {
  /** No BigQuery table can have this name. */
  static final String ROWS = "main.\"(rows)\"";

  private static final ObjectMapper MAPPER =
      new ObjectMapper(
          JsonFactory.builder()
              .streamReadConstraints(
                  StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
              .build());

  private interface RowVisitor {
    void visit(ResultSet row) throws SQLException, IOException;
  }

  private interface Work<T> {
    T run(Statement statement) throws SQLException, IOException;
  }

  private final DuckDBConnection connection;
  private long nextId;

  RowStore() {
    Properties settings = new Properties();
    // A query must not read files or download extensions.
    settings.setProperty("enable_external_access", "false");
    settings.setProperty("autoinstall_known_extensions", "false");
    try {
      connection =
          new DuckDBDriver().connect("jdbc:duckdb:", settings).unwrap(DuckDBConnection.class);
    } catch (SQLException e) {
      throw new IllegalStateException("DuckDB did not start", e);
    }
    update("SET TimeZone = 'UTC'");
    update("CREATE TABLE " + ROWS + " (table_id BIGINT, part BIGINT, content VARCHAR, id BIGINT)");
  }

  void write(long table, List<StoredRow> rows, boolean replace) {
    var unused = write(table, rows, replace ? Optional.of("true") : Optional.empty());
  }

  /** Swaps the rows with these ids for others, whose ids count up from the one returned. */
  long swap(long table, List<Long> ids, List<StoredRow> rows) {
    // One text parses far faster than a list of literals.
    String listed =
        "id IN (SELECT unnest(string_split('" + Joiner.on(',').join(ids) + "', ','))::BIGINT)";
    return write(table, rows, ids.isEmpty() ? Optional.empty() : Optional.of(listed));
  }

  private long write(long table, List<StoredRow> rows, Optional<String> deleteWhere) {
    return transaction(
        "COMMIT",
        statement -> {
          if (deleteWhere.isPresent()) {
            statement.execute(
                "DELETE FROM " + ROWS + " WHERE table_id = " + table + " AND " + deleteWhere.get());
          }
          long first = nextId;
          try (DuckDBAppender appender = connection.createAppender("main", "(rows)")) {
            for (StoredRow row : rows) {
              appender
                  .beginRow()
                  .append(table)
                  .append(row.partition())
                  .append(row.json())
                  .append(nextId++)
                  .endRow();
            }
            appender.flush();
          }
          return first;
        });
  }

  /** Shows the visitor each row and its id. */
  void scan(long table, ObjLongConsumer<JsonNode> visitor) {
    select(
        "content, id",
        table,
        "",
        row -> visitor.accept(MAPPER.readTree(row.getString(1)), row.getLong(2)));
  }

  void deletePartitionsUpTo(long table, long last) {
    update("DELETE FROM " + ROWS + " WHERE table_id = " + table + " AND part <= " + last);
  }

  long count(long table) {
    return numbers("count(*)", table).iterator().next();
  }

  Set<Long> partitions(long table) {
    return numbers("DISTINCT part", table);
  }

  List<JsonNode> read(long table, long offset, long limit) {
    List<JsonNode> rows = new ArrayList<>();
    String page = " ORDER BY rowid LIMIT " + limit + " OFFSET " + offset;
    select("content", table, page, row -> rows.add(MAPPER.readTree(row.getString(1))));
    return rows;
  }

  /** The views last only as long as the query's transaction, which is rolled back. */
  List<Map<String, Object>> query(String sql, Collection<Table> tables) {
    Map<String, List<Table>> byViewName =
        tables.stream()
            .filter(table -> !table.columns().isEmpty())
            .collect(groupingBy(RowStore::viewName));
    return transaction(
        "ROLLBACK",
        statement -> {
          for (List<Table> namesakes : byViewName.values()) {
            Table table = namesakes.get(0);
            // DuckDB has no projects and ignores case.
            String clash = "Ambiguous table: " + namesakes.stream().map(Table::name).toList();
            String select =
                namesakes.size() == 1
                    ? SqlViews.select(table)
                    : "SELECT 1 WHERE error(" + SqlViews.literal(clash) + ")";
            statement.execute(
                "CREATE SCHEMA IF NOT EXISTS "
                    + SqlViews.identifier(table.name().dataset().dataset()));
            statement.execute("CREATE VIEW " + viewName(table) + " AS " + select);
          }
          try (ResultSet result = statement.executeQuery(sql)) {
            return SqlValues.rows(result);
          } catch (SQLException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
          }
        });
  }

  @Override
  public void close() {
    try {
      connection.close();
    } catch (SQLException e) {
      throw new IllegalStateException("DuckDB did not close", e);
    }
  }

  private static String viewName(Table table) {
    TableName name = table.name();
    return (SqlViews.identifier(name.dataset().dataset()) + "." + SqlViews.identifier(name.table()))
        .toLowerCase(Locale.ROOT);
  }

  private Set<Long> numbers(String selection, long table) {
    Set<Long> numbers = new HashSet<>();
    select(selection, table, "", row -> numbers.add(row.getLong(1)));
    return numbers;
  }

  private void select(String selection, long table, String ending, RowVisitor visitor) {
    String sql = "SELECT " + selection + " FROM " + ROWS + " WHERE table_id = " + table + ending;
    transaction(
        "ROLLBACK",
        statement -> {
          try (ResultSet result = statement.executeQuery(sql)) {
            while (result.next()) {
              visitor.visit(result);
            }
          }
          return table;
        });
  }

  private void update(String sql) {
    transaction("COMMIT", statement -> statement.execute(sql));
  }

  /** The ending is the statement that closes the transaction if the work succeeds. */
  private <T> T transaction(String ending, Work<T> work) {
    try {
      execute("BEGIN");
      String last = "ROLLBACK";
      try (Statement statement = connection.createStatement()) {
        T result = work.run(statement);
        last = ending;
        return result;
      } finally {
        execute(last);
      }
    } catch (SQLException | IOException e) {
      throw new IllegalStateException("DuckDB failed: " + e.getMessage(), e);
    }
  }

  private void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }
}
