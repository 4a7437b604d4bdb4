package dev.millrace.emulators.bigquery;

import com.google.cloud.bigquery.BigQuery;
import com.google.cloud.bigquery.BigQueryOptions;
import dev.millrace.emulators.contract.EmulatorTarget;
import dev.millrace.emulators.faults.AdjustableClock;
import dev.millrace.emulators.storage.StorageEmulator;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** Dataset p:d on the emulators, with their controls and Google's hand-written client. */
final class Fixture extends ScratchDataset {
  final AdjustableClock clock;
  final StorageEmulator storage;
  final BigQueryEmulator emulator;
  final BigQuery client;

  Fixture() {
    this(new EmulatorTarget(Instant.parse("2026-03-04T05:06:07Z")));
  }

  private Fixture(EmulatorTarget emulators) {
    super(emulators, "d");
    clock = emulators.clock();
    storage = emulators.storageEmulator();
    emulator = emulators.bigQueryEmulator();
    BigQueryOptions.Builder options = BigQueryOptions.newBuilder();
    emulators.aim(options, emulator.hostPort());
    client = options.build().getService();
  }

  /** In the order of their arrival, and none if there is no such table. */
  @Override
  List<Map<String, Object>> rows(String table) {
    return emulator.rows(project, name, table);
  }
}
