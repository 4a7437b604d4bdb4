package dev.millrace.bigtable.partition;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One task's part in a snapshot. It keeps reading the manifest, because a late write by an earlier
 * task 0 can replace it, and tasks that followed different manifests would leave rows unscanned.
 */
public final class Snapshot<C> {
  private final Ports<C> ports;
  private final SnapshotPorts<C> rows;
  private final int tasks;
  private final int index;
  private final Wait wait;
  private @Nullable Manifest manifest;
  private @Nullable Scan<C> scan;
  private boolean finished;

  public Snapshot(Ports<C> ports, SnapshotPorts<C> rows, int tasks, int index) {
    this.ports = ports;
    this.rows = rows;
    this.tasks = tasks;
    this.index = index;
    this.wait = new Wait(ports, "the snapshot's manifest that task 0 writes");
  }

  /** Call this only once the root is stored, or a restart could pick an origin after the scan. */
  public void start() {
    wait.begin();
    check();
  }

  /** This task's share. Empty until the task has found it. */
  public Optional<Tally> tally() {
    return Optional.ofNullable(scan).map(Scan::tally);
  }

  private void check() {
    Set<OffsetKey> keys = new HashSet<>(Set.of(OffsetKey.MANIFEST));
    if (manifest != null) {
      manifest.chunks().forEach(chunk -> keys.add(new OffsetKey.OfChunk(chunk)));
    }
    ports.offsets().read(keys, this::onStored);
  }

  private void onStored(Map<OffsetKey, Stored> found) {
    if (!(found.get(OffsetKey.MANIFEST) instanceof Manifest stored)) {
      if (index == 0) {
        rows.source().manifest(made -> new Saver(ports).save(made, this::check));
      } else {
        wait.retry(this::check);
      }
    } else if (stored.equals(manifest)) {
      follow(stored.chunks().stream().map(chunk -> progress(chunk, stored, found)).toList());
    } else {
      adopt(stored);
    }
  }

  private void adopt(Manifest stored) {
    if (scan != null) {
      scan.cancel();
      scan = null;
    }
    manifest = stored;
    finished = false;
    check();
  }

  private void follow(List<Progress> all) {
    List<Progress> own =
        IntStream.range(0, all.size()).filter(i -> i % tasks == index).mapToObj(all::get).toList();
    if (scan == null) {
      scan = new Scan<>(ports, rows, index, own);
      scan.start();
    } else {
      scan.restore(own);
      scan.reportIfDue();
    }
    Tally total = Tally.of(all);
    if (index == 0 && total.isComplete() && !finished) {
      rows.reports().finished(total);
    }
    finished = total.isComplete();
    Timing timing = ports.timing();
    ports.scheduler().after(finished ? timing.resend() : timing.retry(), this::check);
  }

  private static Progress progress(
      KeyRange chunk, Manifest manifest, Map<OffsetKey, Stored> found) {
    return found.get(new OffsetKey.OfChunk(chunk)) instanceof Progress stored
            && stored.id() == manifest.id()
        ? stored
        : Progress.none(chunk, manifest.id());
  }
}
