package dev.millrace.sandbox.tls;

import com.google.common.base.Throwables;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.atomic.AtomicBoolean;

/** Gives a client a port on loopback that hangs up on the first byte. */
final class Handshakes {
  private static final int TLS_HANDSHAKE = 22;

  interface Client {
    void call(String hostPort) throws Exception;
  }

  private Handshakes() {}

  /** Prints the name if the client began a TLS handshake, and its failure to standard error. */
  static void attempt(String name, Client client) throws IOException {
    AtomicBoolean greeted = new AtomicBoolean();
    try (ServerSocket server = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
      new Thread(() -> hangUp(server, greeted)).start();
      try {
        client.call("127.0.0.1:" + server.getLocalPort());
      } catch (Exception e) {
        System.err.println(Throwables.getStackTraceAsString(e));
      }
    }
    if (greeted.get()) {
      System.out.println(name);
    }
  }

  private static void hangUp(ServerSocket server, AtomicBoolean greeted) {
    while (!server.isClosed()) {
      try (Socket socket = server.accept()) {
        greeted.compareAndSet(false, socket.getInputStream().read() == TLS_HANDSHAKE);
      } catch (IOException e) {
        System.err.println(e);
      }
    }
  }
}
