package dev.millrace.emulators.bigtable;

import com.google.bigtable.v2.BigtableGrpc;
import com.google.bigtable.v2.ReadChangeStreamRequest;
import com.google.bigtable.v2.ReadChangeStreamResponse;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.ClientResponseObserver;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;

/** A change stream on the generated stub, which asks for a set number of messages. */
final class RawStream
    implements ClientResponseObserver<ReadChangeStreamRequest, ReadChangeStreamResponse> {
  final BlockingQueue<ReadChangeStreamResponse> messages = new LinkedBlockingQueue<>();
  final CompletableFuture<Status> outcome = new CompletableFuture<>();
  private final int demand;
  private ClientCallStreamObserver<ReadChangeStreamRequest> call;

  private RawStream(int demand) {
    this.demand = demand;
  }

  static RawStream open(
      ManagedChannel channel, ReadChangeStreamRequest.Builder request, int demand) {
    RawStream stream = new RawStream(demand);
    // gRPC's own pool for callbacks has no bound, and CapacityTest counts the JVM's threads.
    BigtableGrpc.newStub(channel)
        .withExecutor(Runnable::run)
        .readChangeStream(request.build(), stream);
    return stream;
  }

  ReadChangeStreamResponse nextButHeartbeats() throws InterruptedException {
    ReadChangeStreamResponse message = messages.take();
    return message.hasHeartbeat() ? nextButHeartbeats() : message;
  }

  void requestAll() {
    call.request(Integer.MAX_VALUE);
  }

  void cancel() {
    call.cancel("done", null);
  }

  @Override
  public void beforeStart(ClientCallStreamObserver<ReadChangeStreamRequest> call) {
    this.call = call;
    call.disableAutoRequestWithInitial(demand);
  }

  @Override
  public void onNext(ReadChangeStreamResponse message) {
    messages.add(message);
  }

  @Override
  public void onError(Throwable error) {
    outcome.complete(Status.fromThrowable(error));
  }

  @Override
  public void onCompleted() {
    outcome.complete(Status.OK);
  }
}
