package dev.millrace.emulators.bigtable;

import static com.google.cloud.bigtable.data.v2.models.Filters.FILTERS;
import static dev.millrace.emulators.bigtable.ScratchTable.LEFT;
import static dev.millrace.emulators.bigtable.TableClients.assertRefused;
import static dev.millrace.emulators.bigtable.TableClients.key;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.cloud.bigtable.data.v2.models.BulkMutation;
import com.google.cloud.bigtable.data.v2.models.MutateRowsException;
import com.google.cloud.bigtable.data.v2.models.Query;
import com.google.cloud.bigtable.data.v2.models.Range.ByteStringRange;
import com.google.cloud.bigtable.data.v2.models.Range.TimestampRange;
import com.google.cloud.bigtable.data.v2.models.RowMutation;
import com.google.cloud.bigtable.data.v2.models.RowMutationEntry;
import com.google.common.primitives.Longs;
import com.google.protobuf.ByteString;
import dev.millrace.emulators.contract.Contract;
import dev.millrace.emulators.contract.Target;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

@Contract
class RowsContractTest {
  @AutoClose private final ScratchTable table = new ScratchTable(Target.chosen());

  @Test
  void readsKeysAndOverlappingRangesOnceEachInOrder() {
    table.write("a", "b", "c", "d", "e", "f");

    assertThat(
            table.keys(
                Query.create(table.id)
                    .rowKey("f")
                    .rowKey("x")
                    .range("b", "d")
                    .range("a", "c")
                    .rowKey("b")))
        .containsExactly("a", "b", "c", "f");
    assertThat(
            table.keys(
                Query.create(table.id)
                    .range(ByteStringRange.unbounded().startOpen("b").endClosed("d"))))
        .containsExactly("c", "d");
    assertThat(table.keys(Query.create(table.id).filter(FILTERS.key().regex("[c-f]")).limit(2)))
        .containsExactly("c", "d");
    assertRefused(
        INVALID_ARGUMENT, "less than", () -> table.keys(Query.create(table.id).range("d", "b")));
  }

  @Test
  void aColumnDeleteTakesItsStartButNotItsEnd() {
    for (long millis = 1; millis <= 5; millis++) {
      table.data.mutateRow(
          RowMutation.create(table.id, "r").setCell("a", "q", millis * 1000, "v" + millis));
    }
    table.data.mutateRow(
        RowMutation.create(table.id, "r")
            .deleteCells("a", key("q"), TimestampRange.create(2000, 4000)));
    assertThat(table.values(FILTERS.pass())).containsExactly("v5", "v4", "v1");

    table.data.mutateRow(
        RowMutation.create(table.id, "r")
            .deleteCells("a", key("q"), TimestampRange.unbounded().startClosed(4000L)));
    assertThat(table.values(FILTERS.pass())).containsExactly("v1");

    table.data.mutateRow(
        RowMutation.create(table.id, "r").setCell("b", "q", "kept").deleteFamily("a"));
    assertThat(table.values(FILTERS.pass())).containsExactly("kept");
  }

  @Test
  void aggregatesFoldTheirInputs() {
    for (String family : List.of("max", "min", "sum")) {
      table.data.mutateRow(
          RowMutation.create(table.id, "r")
              .addToCell(family, "n", 0L, 5L)
              .mergeToCell(family, "n", 0L, ByteString.copyFrom(Longs.toByteArray(-2))));
    }

    assertThat(table.data.readRow(table.id, "r").getCells())
        .extracting(cell -> Longs.fromByteArray(cell.getValue().toByteArray()))
        .containsExactly(5L, -2L, 3L);
    assertRefused(
        INVALID_ARGUMENT,
        "",
        () -> table.data.mutateRow(RowMutation.create(table.id, "r").addToCell("a", "n", 0L, 1L)));
  }

  @Test
  void aBadEntryFailsWholeAndAlone() {
    BulkMutation bulk =
        BulkMutation.create(table.id)
            .add(RowMutationEntry.create("bad").setCell("a", "q", "v").setCell("missing", "q", "v"))
            .add(RowMutationEntry.create("good").setCell("a", "q", "v"));

    assertThatThrownBy(() -> table.data.bulkMutateRows(bulk))
        .isInstanceOfSatisfying(
            MutateRowsException.class,
            e ->
                assertThat(e.getFailedMutations())
                    .extracting(MutateRowsException.FailedMutation::getIndex)
                    .containsExactly(0));
    assertThat(table.keys(Query.create(table.id))).containsExactly("good");
    assertThat(table.rows(table.read(LEFT, table.start))).containsExactly("good");
  }
}
