package dev.millrace.emulators.bigquery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.google.cloud.bigquery.BigQuery;
import com.google.cloud.bigquery.FieldValueList;
import com.google.cloud.bigquery.TableId;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReadingTest {
  @AutoClose private final Fixture bq = new Fixture();

  @BeforeEach
  void loadEveryType() throws IOException {
    bq.createTable(
        "t",
        """
        {'name':'s','type':'STRING'}, {'name':'i','type':'INT64'}, {'name':'f','type':'FLOAT64'},
        {'name':'b','type':'BOOL'}, {'name':'n','type':'NUMERIC'}, {'name':'y','type':'BYTES'},
        {'name':'big','type':'BIGNUMERIC','precision':'20','scale':'12'},
        {'name':'d','type':'DATE'}, {'name':'t','type':'TIME'}, {'name':'dt','type':'DATETIME'},
        {'name':'ts','type':'TIMESTAMP'}, {'name':'j','type':'JSON'},
        {'name':'größe: 1','type':'STRUCT','mode':'REPEATED','fields':[
          {'name':'at','type':'TIMESTAMP','mode':'REPEATED'}, {'name':'on','type':'DATE'}]},
        {'name':'r','type':'RECORD','fields':[{'name':'dt','type':'DATETIME'}]}
        """);
    String full =
        """
        {'s':'é😀','i':'-9223372036854775808','f':'-inf','b':true,'n':'1.50','y':'AP8=',
        'big':'0.000000000001','d':'0001-01-01','t':'23:59:59.999999','dt':'0001-01-01 00:00:00',
        'ts':'9999-12-31T23:59:59.999999Z','j':{'b':1,'a':[null]},
        'größe: 1':[{'at':['1969-12-31T23:59:59.5Z'],'on':'2020-01-02'}],
        'r':{'dt':'2020-01-02 03:04:05.000006'}}
        """;
    bq.load(bq.staged("t", full.replace("\n", ""), "{}"));
  }

  @Test
  void rowsAreJavaValues() {
    List<Map<String, Object>> rows = bq.rows("t");

    assertThat(rows.get(0).values())
        .containsExactly(
            "é😀",
            Long.MIN_VALUE,
            Double.NEGATIVE_INFINITY,
            true,
            new BigDecimal("1.5"),
            new byte[] {0, -1},
            new BigDecimal("0.000000000001"),
            LocalDate.of(1, 1, 1),
            LocalTime.parse("23:59:59.999999"),
            LocalDateTime.of(1, 1, 1, 0, 0),
            Instant.parse("9999-12-31T23:59:59.999999Z"),
            "{\"a\":[null],\"b\":1}",
            List.of(
                Map.of("at", List.of(Instant.ofEpochMilli(-500)), "on", LocalDate.of(2020, 1, 2))),
            Map.of("dt", LocalDateTime.parse("2020-01-02T03:04:05.000006")));
    assertThat(rows.get(1).values()).hasSize(14).containsOnly(null, List.of());
    assertThat(bq.rows("missing")).isEmpty();
  }

  @Test
  void aQuerySeesTheSameValues() {
    assertThat(bq.emulator.query("SELECT * FROM d.t ORDER BY s NULLS LAST"))
        .usingRecursiveComparison()
        .isEqualTo(bq.rows("t"));
  }

  @Test
  void aQueryComputesWithTypedColumns() {
    assertThat(
            bq.emulator.query(
                "SELECT n * 2 AS twice, year(ts) AS y, j->>'b' AS b FROM d.t WHERE d.t.b"))
        .containsExactly(Map.of("twice", new BigDecimal("3"), "y", 9999L, "b", "1"));
  }

  @Test
  void aBadQueryIsExplainedAndHarmsNothing() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> bq.emulator.query("SELECT * FROM d.absent"))
        .withMessageContaining("absent");
    assertThat(bq.emulator.query("SELECT count(*) AS n FROM d.t")).containsExactly(Map.of("n", 2L));
  }

  @Test
  void aNameThatTwoTablesShareIsNotGuessed() {
    bq.createTable("T", "{'name':'s','type':'STRING'}");

    assertThatIllegalArgumentException()
        .isThrownBy(() -> bq.emulator.query("SELECT count(*) FROM d.t"))
        .withMessageContaining("Ambiguous");
  }

  @Test
  void googlesClientPagesThroughTableData() {
    TableId id = TableId.of("d", "t");
    List<FieldValueList> rows =
        bq.client
            .listTableData(
                id,
                bq.client.getTable(id).getDefinition().getSchema(),
                BigQuery.TableDataListOption.pageSize(1))
            .streamAll()
            .toList();

    assertThat(rows).hasSize(2);
    assertThat(bq.emulator.faults().calls("tabledata.list")).isEqualTo(2);
    FieldValueList full = rows.get(0);
    assertThat(full.get("i").getLongValue()).isEqualTo(Long.MIN_VALUE);
    assertThat(full.get("y").getBytesValue()).containsExactly(0, -1);
    assertThat(full.get("ts").getTimestampValue()).isEqualTo(253402300799999999L);
    FieldValueList nested = full.get("größe: 1").getRepeatedValue().get(0).getRecordValue();
    assertThat(nested.get(0).getRepeatedValue().get(0).getTimestampValue()).isEqualTo(-500_000);
    assertThat(rows.get(1).get("r").isNull()).isTrue();
  }

  @Test
  void aLargeLoadArrivesWhole() throws IOException {
    String[] lines =
        IntStream.rangeClosed(1, 300_000)
            .mapToObj(
                i ->
                    "{'i':'"
                        + i
                        + "','s':'row "
                        + i
                        + "','n':'1.25','ts':'2026-01-01T00:00:00.000001Z'}")
            .toArray(String[]::new);
    bq.load(bq.staged("t", lines));

    assertThat(
            bq.emulator.query(
                "SELECT count(DISTINCT s) AS n, sum(i) AS total FROM d.t WHERE i > 0"))
        .containsExactly(Map.of("n", 300_000L, "total", 45_000_150_000L));
  }
}
