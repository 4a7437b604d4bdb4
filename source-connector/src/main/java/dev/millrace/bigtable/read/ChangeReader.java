package dev.millrace.bigtable.read;

import com.google.common.util.concurrent.RateLimiter;
import dev.millrace.bigtable.partition.KeyRange;
import dev.millrace.bigtable.partition.Position;
import io.grpc.Status;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads any number of ranges on a few threads, reopening each after a passing fault. */
public final class ChangeReader implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(ChangeReader.class);
  private static final int THREADS = 3;

  /** How often the streams that read large messages make way for others that wait to. */
  private static final long TURN_MILLIS = 50;

  private final TableClient client;
  private final WideSlots slots;
  private final Budget budget;
  private final Duration heartbeat;
  private final ExecutorService workers;
  private final ScheduledExecutorService timer;
  private final Set<ReadCall> calls = ConcurrentHashMap.newKeySet();

  /** An outage breaks thousands of streams at once. */
  private final RateLimiter warnings = RateLimiter.create(0.2);

  /**
   * Bigtable is asked for a {@code heartbeat} on each quiet stream. One that owes a message for
   * {@code silence}, or at most twice that, is taken to be dead and is reopened.
   */
  public ChangeReader(
      TableClient client,
      Budget budget,
      Duration heartbeat,
      Duration silence,
      ThreadFactory threads) {
    this.client = client;
    this.budget = budget;
    this.heartbeat = heartbeat;
    this.workers =
        new ThreadPoolExecutor(
            THREADS,
            THREADS,
            0,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            threads,
            new ThreadPoolExecutor.DiscardPolicy());
    this.timer =
        new ScheduledThreadPoolExecutor(1, threads, new ThreadPoolExecutor.DiscardPolicy());
    this.slots = new WideSlots(budget.wideCalls());
    var unusedTurns =
        timer.scheduleWithFixedDelay(
            slots::rotate, TURN_MILLIS, TURN_MILLIS, TimeUnit.MILLISECONDS);
    var unused =
        timer.scheduleWithFixedDelay(
            () -> calls.forEach(ReadCall::cancelIfSilent),
            silence.toMillis(),
            silence.toMillis(),
            TimeUnit.MILLISECONDS);
  }

  /** Starts reading, and returns what cancels it. */
  public Runnable open(KeyRange range, List<Position> from, Receiver receiver) {
    RangeStream stream = new RangeStream(range, from, receiver);
    stream.connect();
    return stream::cancel;
  }

  @Override
  public void close() {
    timer.shutdownNow();
    workers.shutdownNow();
  }

  /** Whether a call may read large messages, and how it came to. */
  private enum Width {
    NARROW,
    SPARE,
    NEEDED
  }

  /** One range, over as many calls as it takes. */
  private final class RangeStream implements WideSlots.Holder {
    private final KeyRange range;
    private final Receiver receiver;
    private List<Position> from;
    private Width width = Width.NARROW;
    private @Nullable ReadCall current;
    private boolean cancelled;
    private int failures;

    RangeStream(KeyRange range, List<Position> from, Receiver receiver) {
      this.range = range;
      this.from = from;
      this.receiver = receiver;
    }

    void connect() {
      start(slots.takeSpare(this) ? Width.SPARE : Width.NARROW);
    }

    @Override
    public void admitted() {
      start(Width.NEEDED);
    }

    @Override
    public synchronized void giveWay() {
      if (current != null && width != Width.NARROW) {
        current.giveWay(width == Width.NEEDED);
      }
    }

    synchronized void cancel() {
      cancelled = true;
      if (current != null) {
        current.cancel("The range is no longer needed");
      }
    }

    private synchronized void start(Width granted) {
      width = granted;
      if (cancelled) {
        freeSlot();
        return;
      }
      int maxMessage = width == Width.NARROW ? Budget.NARROW_BYTES : Connection.MAX_MESSAGE_BYTES;
      try {
        ReadCall call =
            new ReadCall(client.read(workers, maxMessage), range, budget, receiver, this::onEnd);
        current = call;
        calls.add(call);
        call.start(Wire.request(client.table(), range, from, heartbeat));
      } catch (RuntimeException e) {
        receiver.failed(e);
      }
    }

    private synchronized void onEnd(ReadCall call, Optional<Status> broken) {
      calls.remove(call);
      current = null;
      freeSlot();
      if (broken.isEmpty() || cancelled || timer.isShutdown()) {
        return;
      }
      Optional<Position> reached = call.reached();
      if (reached.isPresent()) {
        from = List.of(reached.get());
        failures = 0;
      }
      if (call.gaveWay()) {
        timer.execute(this::connect);
      } else if (width == Width.NARROW
          && broken.get().getCode() == Status.Code.RESOURCE_EXHAUSTED) {
        // If this was a quota and not a large message, the wide call meets it too and backs off.
        slots.enqueue(this);
        timer.execute(slots::admit);
      } else {
        retry(broken.get());
      }
    }

    private void retry(Status status) {
      failures++;
      if (warnings.tryAcquire()) {
        log.warn(
            "The stream of rows {} of {} broke ({} in a row) and will be reopened. {}",
            range,
            client.table().path(),
            failures,
            Patience.describe(status));
      }
      var unused =
          timer.schedule(
              this::connect, Patience.BACKOFF.after(failures).toMillis(), TimeUnit.MILLISECONDS);
    }

    private void freeSlot() {
      if (width != Width.NARROW) {
        slots.leave(this);
        timer.execute(slots::admit);
      }
    }
  }
}
