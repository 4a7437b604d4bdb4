package dev.millrace.sandbox;

import dev.millrace.sandbox.cluster.Checkout;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * An older gRPC, with providers that the plugins lack and OpenTelemetry's context storage. The
 * build fetches it.
 */
final class ForeignGrpc {
  private ForeignGrpc() {}

  static List<Path> jars() throws IOException {
    return Archives.jarsIn(Checkout.current().home().resolve("sandbox/target/foreign-grpc"));
  }
}
