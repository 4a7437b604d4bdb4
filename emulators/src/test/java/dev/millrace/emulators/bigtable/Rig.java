package dev.millrace.emulators.bigtable;

import com.google.bigtable.v2.Mutation;
import com.google.bigtable.v2.ReadChangeStreamRequest;
import com.google.bigtable.v2.RowRange;
import com.google.bigtable.v2.StreamPartition;
import com.google.cloud.bigtable.data.v2.models.Range.ByteStringRange;
import com.google.cloud.bigtable.data.v2.models.TableId;
import com.google.protobuf.ByteString;
import com.google.protobuf.Timestamp;
import dev.millrace.emulators.contract.EmulatorTarget;
import io.grpc.ManagedChannel;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** Table t on the emulator, streamed from {@link #START}, with the emulator's controls. */
final class Rig extends TableClients {
  static final TableId TABLE = TableId.of("t");
  static final Instant START = Instant.parse("2026-03-01T10:00:00.123456Z");
  private static final String TABLE_NAME = "projects/p/instances/i/tables/t";

  final BigtableEmulator emulator;
  final EmulatedTable table;
  private final EmulatorTarget emulators;

  Rig() {
    this(new EmulatorTarget(START));
  }

  private Rig(EmulatorTarget emulators) {
    super(emulators, "t");
    this.emulators = emulators;
    emulator = emulators.bigtableEmulator();
    table = emulator.createTable("p", "i", "t", "a", "b");
    table.enableStream(Duration.ofDays(2));
  }

  static Mutation set(String family, String qualifier, long micros, ByteString value) {
    return Mutation.newBuilder()
        .setSetCell(
            Mutation.SetCell.newBuilder()
                .setFamilyName(family)
                .setColumnQualifier(key(qualifier))
                .setTimestampMicros(micros)
                .setValue(value))
        .build();
  }

  static ReadChangeStreamRequest.Builder rawRequest(ByteString start, ByteString end) {
    return ReadChangeStreamRequest.newBuilder()
        .setTableName(TABLE_NAME)
        .setPartition(
            StreamPartition.newBuilder()
                .setRowRange(RowRange.newBuilder().setStartKeyClosed(start).setEndKeyOpen(end)))
        .setStartTime(
            Timestamp.newBuilder().setSeconds(START.getEpochSecond()).setNanos(START.getNano()));
  }

  void write(String... rows) {
    for (String row : rows) {
      table.mutate(key(row), List.of(set("a", "q", 0, key("v"))));
    }
  }

  Instant advance(Duration time) {
    target.pass(time);
    return target.now();
  }

  Reader read(ByteStringRange range) {
    return read(query(range).startTime(START));
  }

  ManagedChannel connect() {
    return emulators.connect();
  }
}
