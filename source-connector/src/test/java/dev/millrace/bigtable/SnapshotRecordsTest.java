package dev.millrace.bigtable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.bigtable.admin.v2.ModifyColumnFamiliesRequest;
import com.google.bigtable.admin.v2.Table;
import com.google.bigtable.admin.v2.Type;
import com.google.bigtable.v2.Mutation;
import com.google.bigtable.v2.Value;
import com.google.common.primitives.Longs;
import com.google.protobuf.ByteString;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Struct;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SnapshotRecordsTest extends SnapshotFixture {

  @Test
  void everyVersionOfEveryCellIsASetCellUnderOneStamp() {
    table.chunkAt(3);
    Mutation.Builder older = set("cf", "q", bytes("older value")).toBuilder();
    older.getSetCellBuilder().setTimestampMicros(0);
    table.mutate(
        bytes("row"),
        List.of(older.build(), set("cf", "q", bytes("newer")), set("other", "", bytes(""))));
    settings.put("value.format", "string");
    Instant before = Instant.now().truncatedTo(ChronoUnit.MICROS);
    connect.start(settings);

    List<Struct> cells = awaitSnapshot();
    assertThat(cells)
        .extracting(
            cell -> cell.get("entry_index"),
            cell -> cell.get("column_family"),
            cell -> cell.get("column"),
            cell -> cell.get("timestamp"),
            cell -> cell.get("value"))
        .containsExactly(
            tuple(0, "cf", "q", 1_000_001L, "newer"),
            tuple(1, "cf", "q", 0L, "older value"),
            tuple(2, "other", "", 1_000_001L, ""));
    String stamp = cells.get(0).getString("commit_timestamp");
    assertThat(Instant.parse(stamp)).isBetween(before, Instant.now());
    write("row", "later");
    String cluster = awaitValues(4).get(3).getString("source_cluster");
    assertThat(cluster).isNotEmpty();
    assertThat(cells)
        .extracting(
            cell -> cell.get("mod_type"),
            cell -> cell.get("is_gc"),
            cell -> cell.get("tiebreaker"),
            cell -> cell.get("commit_timestamp"),
            cell -> cell.get("source_cluster"))
        .containsOnly(tuple("SET_CELL", false, 0, stamp, cluster));
    assertThat(keys(values(false))).containsExactly("row");
  }

  @Test
  void anAggregateCellIsScannedAsItsTotalAndLaterAddsComeAsInputs() {
    ModifyColumnFamiliesRequest.Builder request =
        ModifyColumnFamiliesRequest.newBuilder()
            .setName("projects/my-project/instances/my-instance/tables/accounts");
    Type.Aggregate.Builder sum =
        request
            .addModificationsBuilder()
            .setId("sums")
            .getCreateBuilder()
            .getValueTypeBuilder()
            .getAggregateTypeBuilder();
    sum.setSum(Type.Aggregate.Sum.getDefaultInstance())
        .getInputTypeBuilder()
        .setInt64Type(Type.Int64.getDefaultInstance());
    administer(
        "BigtableTableAdmin/ModifyColumnFamilies", request.build(), Table.getDefaultInstance());
    addToSum(40);
    addToSum(2);
    connect.start(settings);
    awaitSnapshot();
    addToSum(-5);

    assertThat(awaitValues(2))
        .extracting(
            cell -> cell.get("is_snapshot"),
            cell -> cell.get("mod_type"),
            cell -> cell.get("column_family") + ":" + cell.get("column"),
            cell -> cell.get("timestamp"),
            cell -> Longs.fromByteArray(cell.getBytes("value")))
        .containsExactly(
            tuple(true, "SET_CELL", "sums:visits", 7000L, 42L),
            tuple(false, "ADD_TO_CELL", "sums:visits", 7000L, -5L));
  }

  @Test
  void aWideRowIsCutIntoMutationsOfWhichOnlyTheLastCarriesProgress() {
    settings.putAll(Map.of("output.format", "mutation", "record.max.bytes", "4096"));
    table.mutate(
        bytes("row"),
        IntStream.range(0, 20).mapToObj(i -> set("cf", "q" + i, bytes("v"))).toList());
    bigtable.deny("bigtable.appProfiles.get");
    connect.start(settings);

    List<Struct> parts = awaitSnapshot();
    assertThat(parts)
        .hasSizeGreaterThan(1)
        .extracting(part -> part.get("source_cluster"))
        .containsOnly("");
    assertThat(parts.stream().flatMap(part -> part.<Struct>getArray("entries").stream()))
        .extracting(entry -> entry.getInt32("entry_index"))
        .isEqualTo(IntStream.range(0, 20).boxed().toList());
    for (int i = 0; i < parts.size(); i++) {
      boolean last = i == parts.size() - 1;
      assertThat(parts.get(i).getBoolean("is_last")).isEqualTo(last);
      assertThat(records(TOPIC).get(i).sourceOffset().get("after")).isEqualTo(last ? "cm93" : "");
    }
  }

  @Test
  void binaryKeysOnAndAroundChunkBoundariesAreScannedOnce() {
    settings.putAll(Map.of("row.key.format", "bytes", "qualifier.format", "bytes"));
    String longKey = "80".repeat(4095);
    List<ByteString> rows =
        Stream.of(
                "00", "0000", "7f", "80".repeat(128), longKey + "01", longKey + "02", "ff", "ff00")
            .map(ByteString::fromHex)
            .toList();
    rows.forEach(row -> table.mutate(row, List.of(set("cf", "q", row))));
    table.reshape(List.of(rows.get(1), rows.get(4), rows.get(5), rows.get(6)));
    connect.start(settings);

    assertThat(awaitSnapshot())
        .allSatisfy(cell -> assertThat(cell.getBytes("value")).isEqualTo(cell.getBytes("row_key")))
        .allSatisfy(cell -> assertThat(cell.getBytes("column")).containsExactly('q'))
        .extracting(cell -> ByteString.copyFrom(cell.getBytes("row_key")))
        .containsExactlyInAnyOrderElementsOf(rows);
    assertThat(chunks()).hasSize(4);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "cf              | cf:b  | cf:a",
        "other:b, absent | ''    | other:b",
        "*:a             | other | cf:a",
        "c.              | ''    | ''"
      })
  void columnFiltersApplyAsToChanges(String include, String exclude, String expected) {
    settings.putAll(Map.of("columns.include", include, "columns.exclude", exclude));
    for (String family : List.of("cf", "other")) {
      table.mutate(
          bytes("row"), List.of(set(family, "a", bytes("v")), set(family, "b", bytes("v"))));
    }
    connect.start(settings);

    List<String> columns =
        awaitSnapshot().stream()
            .map(cell -> cell.get("column_family") + ":" + cell.get("column"))
            .toList();
    assertThat(String.join(" ", columns)).isEqualTo(expected);
  }

  @Test
  void anEmptyTableFinishes() {
    table.split(bytes("m"));
    connect.start(settings);

    assertThat(awaitSnapshot()).isEmpty();
    assertThat(chunks()).hasSize(2);
  }

  @Test
  void severalPagesComeInOrder() {
    List<String> rows = fill(2000);
    connect.start(settings);

    List<Struct> cells = awaitSnapshot();
    assertThat(keys(cells)).isEqualTo(rows);
    assertThat(cells.get(1999).getString("commit_timestamp"))
        .isGreaterThan(cells.get(0).getString("commit_timestamp"));
    assertThat(chunks().get(0).get("rows").asInt()).isEqualTo(2000);
  }

  private void addToSum(long input) {
    Mutation.AddToCell.Builder add =
        Mutation.AddToCell.newBuilder()
            .setFamilyName("sums")
            .setColumnQualifier(Value.newBuilder().setRawValue(bytes("visits")))
            .setTimestamp(Value.newBuilder().setRawTimestampMicros(7000))
            .setInput(Value.newBuilder().setIntValue(input));
    table.mutate(bytes("row"), List.of(Mutation.newBuilder().setAddToCell(add).build()));
  }
}
