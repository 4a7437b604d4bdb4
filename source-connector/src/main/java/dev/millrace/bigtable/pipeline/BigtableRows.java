package dev.millrace.bigtable.pipeline;

import com.google.protobuf.ByteString;
import dev.millrace.bigtable.admin.LifeCycle;
import dev.millrace.bigtable.config.SourceConfig;
import dev.millrace.bigtable.partition.Manifest;
import dev.millrace.bigtable.partition.Progress;
import dev.millrace.bigtable.partition.RowSource;
import dev.millrace.bigtable.read.Allowance;
import dev.millrace.bigtable.read.Budget;
import dev.millrace.bigtable.read.Change;
import dev.millrace.bigtable.read.Patience;
import dev.millrace.bigtable.read.RowScanner;
import dev.millrace.bigtable.read.TableClient;
import dev.millrace.bigtable.record.ChangeRecords;
import dev.millrace.bigtable.record.RecordMaker;
import dev.millrace.common.GoogleAccess;
import io.grpc.StatusRuntimeException;
import java.time.Clock;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Bigtable behind the snapshot's port. One thread scans and builds records, and posts events. */
final class BigtableRows implements RowSource<ChangeRecords>, AutoCloseable {
  private final EventLoop loop;
  private final RecordMaker maker;
  private final Clock clock;
  private final Allowance allowance;
  private final TableClient client;
  private final LifeCycle lifeCycle;
  private final RowScanner scanner;
  private final ExecutorService thread;

  /** Looked up once, on the scanning thread. */
  private @Nullable String cluster;

  /** The allowance's bytes whose events have run. */
  private long delivered;

  BigtableRows(
      SourceConfig config,
      GoogleAccess access,
      LifeCycle lifeCycle,
      RecordMaker maker,
      Clock clock,
      EventLoop loop,
      Budget budget,
      ThreadFactory threads) {
    this.loop = loop;
    this.maker = maker;
    this.clock = clock;
    this.lifeCycle = lifeCycle;
    allowance = new Allowance(budget);
    // Before the streams begin, or a backlog of changes would fill the room first.
    allowance.claim();
    client = new TableClient(access, config.table(), Patience.ENDLESS);
    scanner = new RowScanner(client, allowance, config.records().include(), clock);
    thread = Executors.newSingleThreadExecutor(threads);
  }

  @Override
  public void manifest(Consumer<Manifest> then) {
    long id = ChronoUnit.MICROS.between(Instant.EPOCH, clock.instant());
    loop.offload(thread, () -> Manifest.of(id, lifeCycle.explaining(client::tablets)), then);
  }

  @Override
  public Runnable scan(Progress from, RowSource.Listener<ChangeRecords> listener) {
    allowance.claim();
    Relay relay = new Relay(listener);
    Future<?> work = thread.submit(() -> relay.run(from));
    return () -> {
      relay.cancelled = true;
      work.cancel(true);
    };
  }

  @Override
  public void rest() {
    allowance.surrender();
  }

  /** The bytes of the rows that wait for Connect to take them. */
  long delivered() {
    return delivered;
  }

  /** Connect has taken the records of every event so far. */
  void release() {
    allowance.release(delivered);
    delivered = 0;
  }

  @Override
  public void close() {
    thread.shutdownNow();
    client.close();
  }

  /** Carries one chunk's rows to the loop. */
  private final class Relay implements RowScanner.Sink {
    private final RowSource.Listener<ChangeRecords> listener;
    private volatile boolean cancelled;

    Relay(RowSource.Listener<ChangeRecords> listener) {
      this.listener = listener;
    }

    void run(Progress from) {
      try {
        scanToEnd(from);
        post(0, listener::ended);
      } catch (RuntimeException | Error e) {
        if (!cancelled) {
          loop.fail(e);
        }
      }
    }

    @Override
    public void row(Change row, long bytes) {
      ByteString key = row.rowKey();
      ChangeRecords records;
      try {
        records = maker.make(row);
      } catch (RuntimeException e) {
        // An upload fails when its scan is cancelled, and the next scan needs the room.
        allowance.release(bytes);
        throw e;
      }
      post(bytes, () -> listener.row(key, records));
    }

    @Override
    public void passed(ByteString key, long bytes) {
      post(bytes, () -> listener.passed(key));
    }

    private void scanToEnd(Progress from) {
      if (cluster == null) {
        cluster = lifeCycle.cluster();
      }
      try {
        scanner.scan(from.chunk(), from.after(), cluster, this);
      } catch (StatusRuntimeException e) {
        throw lifeCycle.explainScan(from.chunk(), e.getStatus());
      }
    }

    private void post(long bytes, Runnable event) {
      loop.post(
          () -> {
            delivered += bytes;
            if (!cancelled) {
              event.run();
            }
          });
    }
  }
}
