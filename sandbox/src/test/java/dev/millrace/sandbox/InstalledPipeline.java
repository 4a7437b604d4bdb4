package dev.millrace.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.bigtable.v2.Mutation;
import com.google.protobuf.ByteString;
import com.sun.tools.attach.VirtualMachine;
import dev.millrace.cli.ConnectorFile;
import dev.millrace.emulators.bigtable.EmulatedTable;
import dev.millrace.sandbox.client.ConnectClient;
import dev.millrace.sandbox.client.WriteMode;
import dev.millrace.sandbox.cluster.Checkout;
import dev.millrace.sandbox.cluster.Sandbox;
import dev.millrace.sandbox.cluster.SandboxOptions;
import dev.millrace.sandbox.cluster.Worker;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;

/**
 * The examples, run from the zips on workers that have another gRPC on their class path. The tests
 * share the running connectors, and each looks only at the keys that it wrote.
 */
@Timeout(240)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class InstalledPipeline {
  static final String SOURCE = "bigtable-source";
  static final String CHANGELOG = "bigtable-changelog-sink";
  static final String TOTALS = "bq-writer-1";
  static final String TOTALS_TOPIC = "aggregated-log1";

  /** The changelog's sink again, through the Storage Write API. Also the name of its table. */
  static final String STREAMED = "accounts_streamed";

  Sandbox sandbox;
  ConnectClient connect;
  EmulatedTable accounts;

  abstract SandboxOptions options();

  @BeforeAll
  void postTheExamples() throws IOException {
    SandboxOptions options = options();
    ForeignGrpc.jars().forEach(options::classPathJar);
    sandbox = Sandbox.start(options);
    connect = sandbox.connect();
    accounts = sandbox.emulators().bigtable().table("my-project", "my-instance", "accounts");
    sandbox.topics().ensure(TOTALS_TOPIC, 3);
    ConnectorFile changelog = example(CHANGELOG).with("commit.interval.ms", "1000");
    connect.post(example(SOURCE));
    connect.post(changelog);
    connect.post(
        WriteMode.EXACTLY_ONCE_STREAM
            .applyTo(changelog)
            .with("name", STREAMED)
            .with("bigquery.table", STREAMED));
    connect.post(example(TOTALS).with("commit.interval.ms", "1000"));
    awaitRunning();
    soon().until(() -> !connect.offsets(name(SOURCE)).isEmpty());
  }

  @AfterAll
  void stop() {
    if (sandbox != null) {
      sandbox.close();
    }
  }

  @Test
  void theWorkersHaveAnotherGrpcOnTheirClassPath() throws Exception {
    for (Worker worker : sandbox.workers()) {
      VirtualMachine jvm = VirtualMachine.attach(Long.toString(worker.pid()));
      String classPath = jvm.getSystemProperties().getProperty("java.class.path");
      jvm.detach();

      assertThat(classPath.split(File.pathSeparator, -1))
          .extracting(jar -> Path.of(jar))
          .containsAll(ForeignGrpc.jars());
    }
  }

  @Test
  void changesReachBigQueryByLoadAndByStream() {
    List<String> sent = change("both", 0, 20);

    soon().untilAsserted(arrivalOf(sent, "both"));
    soon().untilAsserted(arrivalIn(STREAMED, sent, "both"));
  }

  @Test
  void theExporterHasEveryMetricThatTheAlertsAndTheDocsName() throws Exception {
    Monitoring monitoring = new Monitoring(sandbox.workers());

    soon()
        .untilAsserted(
            () -> {
              // A rebalance after another test starts the counters again.
              change("measured", 0, 1);
              monitoring.assertThatEveryNamedMetricExists();
              monitoring.assertThatRecordsFlow(name(SOURCE), List.of(name(CHANGELOG), STREAMED));
            });
  }

  /** Writes a cell in each row from {@code prefix-from} up to {@code prefix-to}. */
  List<String> change(String prefix, int from, int to) {
    List<String> keys = IntStream.range(from, to).mapToObj(i -> prefix + "-" + i).toList();
    Mutation.SetCell.Builder cell =
        Mutation.SetCell.newBuilder()
            .setFamilyName("profile")
            .setColumnQualifier(ByteString.copyFromUtf8("name"))
            .setTimestampMicros(-1)
            .setValue(ByteString.copyFromUtf8("value"));
    List<Mutation> mutations = List.of(Mutation.newBuilder().setSetCell(cell).build());
    keys.forEach(key -> accounts.mutate(ByteString.copyFromUtf8(key), mutations));
    return new ArrayList<>(keys);
  }

  ThrowingRunnable arrivalOf(List<String> keys, String prefix) {
    return arrivalIn("accounts_changelog", keys, prefix);
  }

  private ThrowingRunnable arrivalIn(String table, List<String> keys, String prefix) {
    String sql =
        "SELECT row_key AS it FROM lake_finance.%s WHERE row_key LIKE '%s-%%'"
            .formatted(table, prefix);
    return () -> assertThat(column(sql)).containsExactlyInAnyOrderElementsOf(keys);
  }

  /** A table that is not there yet is one more thing to wait for. */
  List<Object> column(String sql) {
    try {
      return sandbox.emulators().bigquery().query(sql).stream().map(row -> row.get("it")).toList();
    } catch (RuntimeException e) {
      throw new AssertionError(e);
    }
  }

  /** Gives up at once, with the trace, if a task fails. */
  ConditionFactory soon() {
    return await()
        .atMost(Duration.ofSeconds(90))
        .pollInterval(Duration.ofMillis(250))
        .failFast(() -> names().forEach(name -> connect.status(name).requireNoFailure()));
  }

  void awaitRunning() {
    names().forEach(connect::awaitRunning);
  }

  private static List<String> names() {
    return List.of(name(SOURCE), name(CHANGELOG), name(TOTALS), STREAMED);
  }

  static String name(String example) {
    return example(example).name();
  }

  static ConnectorFile example(String name) {
    return Checkout.current().example(name);
  }
}
