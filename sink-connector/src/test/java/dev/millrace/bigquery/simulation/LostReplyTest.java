package dev.millrace.bigquery.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bigquery.commit.Lander;
import dev.millrace.bigquery.commit.Ledger;
import dev.millrace.bigquery.commit.LedgerStore;
import dev.millrace.bigquery.commit.LedgerStore.Stored;
import dev.millrace.bigquery.commit.PartitionIntake;
import dev.millrace.bigquery.commit.PendingStream;
import dev.millrace.bigquery.commit.Recovery;
import dev.millrace.bigquery.commit.RowLayout;
import dev.millrace.bigquery.commit.RowMessage;
import dev.millrace.bigquery.commit.SharedLedger;
import dev.millrace.bigquery.commit.Stager;
import dev.millrace.bigquery.commit.Streams;
import dev.millrace.bigquery.commit.TableId;
import dev.millrace.bigquery.commit.Writer;
import dev.millrace.bigquery.simulation.World.Kind;
import dev.millrace.bigquery.simulation.World.Message;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Races that random seeds meet only once in thousands of runs. */
class LostReplyTest {
  private static final RowLayout TABLE = Mapping.TABLES.get(0);

  private final World world = new World(0, List.of(Mode.LOAD), work -> new Thread(work).start());
  private final Client client = new Client(world, () -> {});
  private final PartitionIntake intake = new PartitionIntake(World.PARTITIONS.get(0));

  @Test
  void aJobThatWasRecordedWithoutAReplyIsNotGivenNewerFiles() {
    world.faulty = false;
    world.scheduler.run(
        () -> {
          Writer other = client.openWriter();
          accept(other);
          Writer slow =
              losingItsFirstReply(
                  other,
                  () -> {
                    landAll(other);
                    accept(other);
                    world.scheduler.sleep(2 * World.INTERVAL);
                  });
          landAll(slow);
        });

    assertThat(world.messages).extracting(message -> message.copies).containsExactly(1, 1);
  }

  @Test
  void aLateReplyToACommitDoesNotEndTheJobThatTookItsPlace() {
    world.faulty = false;
    world.scheduler.run(
        () -> {
          Writer other = client.openWriter();
          accept(other, true);
          landAll(
              withLateCommitReplies(
                  other,
                  () -> {
                    world.streams.replaceTable(TABLE.table().id());
                    accept(other);
                    world.scheduler.sleep(2 * World.INTERVAL);
                    Lander lander = new Lander(other, new Recovery(other, client, Runnable::run));
                    for (int step = 0; step < 3; step++) {
                      lander.advance();
                    }
                    world.scheduler.sleep(World.INTERVAL);
                  }));
        });

    // The first record is once in the old table and once in the new.
    assertThat(world.messages).extracting(message -> message.copies).containsExactly(2, 1);
  }

  private Writer withLateCommitReplies(Writer like, Runnable meanwhile) {
    Streams streams =
        new Streams() {
          @Override
          public Draft create(RowLayout layout) {
            return client.create(layout);
          }

          @Override
          public Commit commit(TableId table, List<PendingStream> named) {
            Commit reply = client.commit(table, named);
            meanwhile.run();
            return reply;
          }
        };
    return new Writer(
        like.ledger(), client, client, streams, like.names(), like.interval(), like.counts());
  }

  private void accept(Writer writer) {
    accept(writer, false);
  }

  private void accept(Writer writer, boolean streamed) {
    Message message = new Message(world.messages.size(), 0, world.messages.size(), Kind.GOOD);
    world.messages.add(message);
    assertThat(intake.alreadyTaken(message.offset, message.id, writer.ledger().view())).isFalse();
    byte[] row = new Mapping(0, Mode.EXACTLY_ONCE).row(message).toByteArray();
    intake.add(
        message.offset,
        message.id,
        TABLE.table(),
        Google.line(message),
        Google.LINE_BYTES,
        streamed ? new RowMessage(TABLE, row, row.length) : null);
    assertThat(new Stager(writer, client).stage(List.of(intake.cut().orElseThrow()))).isEmpty();
  }

  private void landAll(Writer writer) {
    Lander lander = new Lander(writer, new Recovery(writer, client, Runnable::run));
    while (!writer.ledger().read().files().isEmpty()) {
      lander.advance();
      world.scheduler.sleep(World.SECOND);
    }
  }

  /** The first write takes effect, and after {@code meanwhile} is reported as a conflict. */
  private Writer losingItsFirstReply(Writer like, Runnable meanwhile) {
    LedgerStore store =
        new LedgerStore() {
          private boolean lost;

          @Override
          public Optional<Stored> read() {
            return client.read();
          }

          @Override
          public boolean swap(long generation, Ledger next) {
            boolean swapped = client.swap(generation, next);
            if (lost) {
              return swapped;
            }
            lost = true;
            meanwhile.run();
            return false;
          }

          @Override
          public String location() {
            return client.location();
          }
        };
    SharedLedger ledger = SharedLedger.open(store, like.names());
    return new Writer(
        ledger, client, client, like.streams(), like.names(), like.interval(), like.counts());
  }
}
