package dev.millrace.bigtable.pipeline;

import com.google.common.util.concurrent.RateLimiter;
import dev.millrace.bigtable.admin.History;
import dev.millrace.bigtable.config.Settings;
import dev.millrace.bigtable.config.SourceConfig;
import dev.millrace.bigtable.partition.Census;
import dev.millrace.bigtable.partition.KeyRange;
import dev.millrace.bigtable.partition.Notices;
import dev.millrace.bigtable.partition.SnapshotPorts;
import dev.millrace.bigtable.partition.Tally;
import java.time.Duration;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts the protocol's notices in the worker's log. */
final class LoggedNotices implements Notices, SnapshotPorts.Reports {
  private static final Logger log = LoggerFactory.getLogger(LoggedNotices.class);

  private final SourceConfig config;

  /** Thousands of saves can be slow for one reason. */
  private final RateLimiter slowNotices = RateLimiter.create(0.2);

  LoggedNotices(SourceConfig config) {
    this.config = config;
  }

  @Override
  public void slow(String what, long waitedMillis) {
    if (slowNotices.tryAcquire()) {
      log.warn(
          "A task of {} has waited {} s for Connect to store {}, and the rows concerned wait too."
              + " Connect stores offsets every offset.flush.interval.ms, a worker setting: lower it"
              + " to about 5000. If this goes on, check that task 0 is running and that no"
              + " transform drops the heartbeats on {}.",
          config.table().path(),
          waitedMillis / 1000,
          what,
          config.heartbeatTopic());
    }
  }

  @Override
  public void replaying(KeyRange range, long origin) {
    log.warn(
        "Rows {} of {} have no usable offset. They are read again from {}, so changes may repeat.",
        range,
        config.table().path(),
        History.instant(origin));
  }

  @Override
  public void skipped(KeyRange range, long from, long to) {
    log.warn(
        "Changes to rows {} of {} from about {} to {} have expired and are skipped, as {} allows.",
        range,
        config.table().path(),
        History.instant(from),
        History.instant(to),
        Settings.ON_EXPIRED);
  }

  @Override
  public void scanned(int task, Tally tally) {
    log.info(
        "Snapshot of {}: task {} has scanned {} row(s) and {} of its {} chunk(s)",
        config.table().path(),
        task,
        tally.rows(),
        tally.chunksDone(),
        tally.chunks());
  }

  @Override
  public void finished(Tally tally) {
    log.info(
        "The snapshot of {} has finished: {} row(s) in {} chunk(s)",
        config.table().path(),
        tally.rows(),
        tally.chunks());
  }

  void stalled(Optional<Census> census, Duration waited) {
    log.warn(
        "A task of {} has made no progress for {} minutes {}. Unless another warning gives the"
            + " cause, check that the connector itself is RUNNING, as a merge across two tasks"
            + " waits for it, and that Bigtable's replication is not held up.",
        config.table().path(),
        waited.toMinutes(),
        census
            .map(
                streams ->
                    "on its oldest partition, which is at %s; %d partition(s) have no stream"
                        .formatted(History.instant(streams.watermark()), streams.waiting()))
            .orElse("and has not begun to read"));
  }
}
