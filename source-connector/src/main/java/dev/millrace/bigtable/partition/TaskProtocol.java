package dev.millrace.bigtable.partition;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One task's part in reading a table. It holds these invariants:
 *
 * <ul>
 *   <li>One writer for each key. No task reads until the root names its plan, and then it walks and
 *       writes only its own range. Until then task 0 writes alone.
 *   <li>No stored position is ahead of a change that is not in Kafka.
 *   <li>Every range starts from the origin in the root, so a restart never picks a later "now".
 * </ul>
 */
public final class TaskProtocol<C> {
  private final Ports<C> ports;
  private final Plan plan;
  private final int index;
  private final Saver saver;
  private final Streams<C> streams;
  private final Wait wait;
  private final Runnable rooted;

  /** {@code rooted} runs once the stored root names this plan, and so fixes the origin. */
  public TaskProtocol(Ports<C> ports, Plan plan, int index, Runnable rooted) {
    this.ports = ports;
    this.plan = plan;
    this.index = index;
    this.saver = new Saver(ports);
    this.streams = new Streams<>(ports, new Succession(ports, saver));
    this.wait = new Wait(ports, "the plan that task 0 writes");
    this.rooted = rooted;
  }

  /** From here on the ports' callbacks drive it. To stop it, stop delivering them. */
  public void start() {
    wait.begin();
    readRoot();
  }

  /** Empty until the task has found its cursors. Takes time in proportion to their number. */
  public Optional<Census> census() {
    return streams.census();
  }

  private void readRoot() {
    ports.offsets().read(Set.of(OffsetKey.ROOT), found -> onRoot(found.get(OffsetKey.ROOT)));
  }

  private void onRoot(@Nullable Stored stored) {
    if (stored instanceof Root root && root.plan().equals(plan.hash())) {
      read(root);
    } else if (index > 0) {
      wait.retry(this::readRoot);
    } else if (stored instanceof Root root) {
      prepare(root.origin(), this::reportReplay);
    } else {
      ports.source().origin(origin -> prepare(origin, gap -> {}));
    }
  }

  private void prepare(long origin, Consumer<Cursor> onGap) {
    Root root = new Root(origin, plan.hash());
    new Preparation<>(ports, saver, plan, origin, onGap, () -> saver.save(root, () -> read(root)))
        .start();
  }

  private void read(Root root) {
    Consumer<List<Cursor>> follow = chain -> chain.forEach(streams::follow);
    new Walk(ports, saver, plan.rangeOf(index), root.origin(), this::reportReplay, follow).start();
    if (index == 0) {
      keep(root);
    }
    rooted.run();
  }

  /** One stale write to the root would leave any task that restarts waiting for ever. */
  private void keep(Root root) {
    ports.scheduler().after(ports.timing().resend(), () -> saver.save(root, () -> keep(root)));
  }

  private void reportReplay(Cursor gap) {
    ports.notices().replaying(gap.range(), gap.watermark());
  }
}
