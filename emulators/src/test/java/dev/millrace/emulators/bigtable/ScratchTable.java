package dev.millrace.emulators.bigtable;

import static com.google.cloud.bigtable.admin.v2.models.GCRules.GCRULES;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.api.gax.rpc.NotFoundException;
import com.google.cloud.bigtable.admin.v2.BigtableInstanceAdminClient;
import com.google.cloud.bigtable.admin.v2.BigtableTableAdminClient;
import com.google.cloud.bigtable.admin.v2.models.AppProfile;
import com.google.cloud.bigtable.admin.v2.models.AppProfile.SingleClusterRoutingPolicy;
import com.google.cloud.bigtable.admin.v2.models.CreateAppProfileRequest;
import com.google.cloud.bigtable.admin.v2.models.CreateTableRequest;
import com.google.cloud.bigtable.admin.v2.models.Type;
import com.google.cloud.bigtable.admin.v2.models.UpdateTableRequest;
import com.google.cloud.bigtable.data.v2.BigtableDataClient;
import com.google.cloud.bigtable.data.v2.models.ChangeStreamMutation;
import com.google.cloud.bigtable.data.v2.models.ChangeStreamRecord;
import com.google.cloud.bigtable.data.v2.models.Heartbeat;
import com.google.cloud.bigtable.data.v2.models.Range.ByteStringRange;
import com.google.cloud.bigtable.data.v2.models.RowMutation;
import dev.millrace.emulators.contract.Target;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/**
 * A new table with a day's change stream, reached through the APIs alone. It has two tablets, the
 * families a and b, and the aggregates max, min and sum. Family b keeps one version. Closing
 * deletes it.
 */
public final class ScratchTable extends TableClients {
  static final ByteStringRange ALL = range("", "");
  static final ByteStringRange LEFT = range("", "m");
  static final ByteStringRange RIGHT = range("m", "");

  /** How far this machine's clock may be from Bigtable's. */
  private static final Duration SKEW = Duration.ofSeconds(5);

  final BigtableTableAdminClient admin = tableAdmin();

  /** After the stream was enabled, and before any write. */
  final Instant start;

  public ScratchTable(Target target) {
    super(target, Target.uniqueName());
    // First, because a creation that seems to fail can still take effect.
    target.onClose(this::delete);
    target.setUp(this::create);
    start = moment();
  }

  /** A time that is after every earlier call and before every later one, by either clock. */
  Instant moment() {
    target.pass(SKEW);
    Instant now = target.now();
    target.pass(SKEW);
    return now;
  }

  void write(String... rows) {
    for (String row : rows) {
      data.mutateRow(RowMutation.create(id, row).setCell("a", "q", 0L, "v"));
    }
  }

  Reader read(ByteStringRange range, Instant from) {
    return read(query(range).startTime(from));
  }

  /** Every change up to now. A heartbeat shows that there is no more only by its watermark. */
  List<ChangeStreamMutation> changes(Reader reader) {
    Instant now = moment();
    List<ChangeStreamMutation> changes = new ArrayList<>();
    while (true) {
      ChangeStreamRecord next = reader.next();
      if (!(next instanceof Heartbeat heartbeat)) {
        changes.add(Reader.as(ChangeStreamMutation.class, next));
      } else if (heartbeat.getEstimatedLowWatermarkTime().isAfter(now)) {
        reader.close();
        return changes;
      }
    }
  }

  List<String> rows(Reader reader) {
    return changes(reader).stream().map(change -> change.getRowKey().toStringUtf8()).toList();
  }

  void enableStream() {
    admin.updateTable(
        UpdateTableRequest.of(name).addChangeStreamRetention(org.threeten.bp.Duration.ofDays(1)));
  }

  void disableStream() {
    admin.updateTable(UpdateTableRequest.of(name).disableChangeStreamRetention());
  }

  /** The cluster that the default profile routes to. */
  String cluster() {
    AppProfile profile = instanceAdmin().getAppProfile(target.place().instance(), "default");
    return ((SingleClusterRoutingPolicy) profile.getPolicy()).getClusterId();
  }

  /** A client that uses a new app profile, once that profile works. */
  public BigtableDataClient profile(AppProfile.RoutingPolicy routing) {
    BigtableInstanceAdminClient instances = instanceAdmin();
    String instance = target.place().instance();
    String profile = Target.uniqueName();
    target.onClose(() -> instances.deleteAppProfile(instance, profile, true));
    instances.createAppProfile(
        CreateAppProfileRequest.of(instance, profile)
            .setRoutingPolicy(routing)
            .setIgnoreWarnings(true));
    BigtableDataClient client = dataClient(profile);
    target.await().ignoreException(NotFoundException.class).until(() -> !client.exists(id, "none"));
    return client;
  }

  private void create() {
    admin.createTable(
        CreateTableRequest.of(name)
            .addFamily("a")
            .addFamily("b", GCRULES.maxVersions(1))
            .addFamily("max", Type.int64Max())
            .addFamily("min", Type.int64Min())
            .addFamily("sum", Type.int64Sum())
            .addSplit(LEFT.getEnd())
            .addChangeStreamRetention(org.threeten.bp.Duration.ofDays(1)));
    target
        .await()
        .untilAsserted(
            () ->
                assertThat(data.generateInitialChangeStreamPartitions(name).stream().toList())
                    .containsExactlyInAnyOrder(LEFT, RIGHT));
  }

  private void delete() {
    if (admin.exists(name)) {
      if (admin.getTable(name).getChangeStreamRetention() != null) {
        disableStream();
      }
      admin.deleteTable(name);
    }
  }
}
