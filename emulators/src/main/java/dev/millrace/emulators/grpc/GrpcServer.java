package dev.millrace.emulators.grpc;

import com.google.common.net.InetAddresses;
import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;

/** Serves gRPC in plain text on a free loopback port. Closing it also stops its threads. */
public final class GrpcServer implements AutoCloseable {
  private static final String HOST = "127.0.0.1";

  private final ExecutorService threads;
  private final Server server;

  public GrpcServer(ExecutorService threads, UnaryOperator<NettyServerBuilder> services) {
    this.threads = threads;
    NettyServerBuilder builder =
        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddresses.forString(HOST), 0))
            .executor(threads)
            // Google's clients ping once or twice a minute, which gRPC's default treats as abuse.
            .permitKeepAliveTime(10, TimeUnit.SECONDS)
            .permitKeepAliveWithoutCalls(true);
    try {
      server = services.apply(builder).build().start();
    } catch (IOException e) {
      throw new UncheckedIOException("An emulator could not listen on " + HOST, e);
    }
  }

  public String hostPort() {
    return HOST + ":" + port();
  }

  public int port() {
    return server.getPort();
  }

  @Override
  public void close() {
    try {
      server.shutdownNow().awaitTermination(5, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      threads.shutdownNow();
    }
  }
}
