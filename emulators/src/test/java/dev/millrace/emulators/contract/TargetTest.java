package dev.millrace.emulators.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.api.services.bigquery.Bigquery;
import com.google.cloud.bigtable.admin.v2.models.AppProfile.MultiClusterRoutingPolicy;
import dev.millrace.emulators.bigquery.ScratchDataset;
import dev.millrace.emulators.bigtable.ScratchTable;
import dev.millrace.emulators.bigtable.TableClients;
import dev.millrace.emulators.storage.StorageEmulator;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;

/** What makes the contract tests fit for somebody's project. */
class TargetTest {
  private final EmulatorTarget target = new EmulatorTarget(Instant.parse("2026-01-01T00:00:00Z"));
  private final Properties properties = new Properties();

  @Test
  void namesEveryMissingProperty() {
    properties.putAll(
        Map.of("google.project", "p", "google.instance", " ", "google.location", "US"));

    assertThatThrownBy(() -> Place.from(properties))
        .hasMessageContaining("needs -Dgoogle.instance=... -Dgoogle.bucket=... See");
  }

  @Test
  void takesABucketsUrlButNotAFolder() {
    properties.putAll(
        Map.of("google.project", "p", "google.instance", "i", "google.location", "EU"));

    properties.put("google.bucket", "gs://b/");
    assertThat(Place.from(properties)).isEqualTo(new Place("p", "i", "b", "EU"));
    properties.put("google.bucket", "gs://b/folder");
    assertThatThrownBy(() -> Place.from(properties)).hasMessageContaining("google.bucket");
  }

  @Test
  void aFailedSetUpRemovesWhatWasCreatedAndNothingElseThoughOneStepFails() throws IOException {
    StorageEmulator storage = target.storageEmulator();
    storage.write("bucket", "theirs", new byte[1]);
    target.bigQueryEmulator().createDataset("p", "theirs");
    target.bigtableEmulator().createTable("p", "i", "theirs");
    Bigquery bigquery = target.bigquery();
    TableClients theirs = new TableClients(target, "theirs");
    List<String> datasets = new ArrayList<>(List.of("theirs"));
    List<String> left = new ArrayList<>();
    target.onClose(
        () -> {
          left.addAll(storage.list("bucket", ""));
          left.addAll(theirs.tableAdmin().listTables());
          theirs.instanceAdmin().listAppProfiles("i").forEach(profile -> left.add(profile.getId()));
          for (String dataset : datasets) {
            if (catchThrowable(() -> bigquery.datasets().get("p", dataset).execute()) == null) {
              left.add(dataset);
            }
          }
        });
    ScratchDataset dataset = new ScratchDataset(target);
    datasets.add(dataset.name);
    dataset.createTable("t", "{'name':'id','type':'INT64'}");
    dataset.load(dataset.staged("t", "{'id':1}"));
    new ScratchTable(target).profile(MultiClusterRoutingPolicy.of());
    target.onClose(
        () -> {
          throw new IOException("a step that fails");
        });

    assertThatThrownBy(() -> target.setUp(() -> dataset.createTable("t", "")))
        .hasMessageContaining("Already Exists")
        .satisfies(e -> assertThat(e.getSuppressed()[0]).hasMessageContaining("a step that fails"));

    assertThat(left).containsExactly("theirs", "theirs", "default", "theirs");
  }
}
