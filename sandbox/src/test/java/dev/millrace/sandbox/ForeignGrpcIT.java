package dev.millrace.sandbox;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.sandbox.cluster.Checkout;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The gRPC that {@link InstalledPipeline} gives its workers is one that does harm. */
class ForeignGrpcIT {
  private static List<Path> undefended;

  @BeforeAll
  static void takeThePluginsLibrariesAlone(@TempDir Path directory) throws IOException {
    undefended =
        Archives.jarsIn(Archives.unzip(Checkout.current().sinkZip(), directory).resolve("lib"))
            .stream()
            .filter(jar -> !jar.getFileName().toString().startsWith("millrace-"))
            .toList();
  }

  @ParameterizedTest
  @CsvSource({
    "Context, current, class io.grpc.override.ContextStorageOverride",
    "NameResolverRegistry, getDefaultRegistry, not a subtype",
    "LoadBalancerRegistry, getDefaultRegistry, not a subtype",
    "ManagedChannelRegistry, getDefaultRegistry, not a subtype"
  })
  void itBreaksAPluginThatHasNoDefence(String type, String method, String fault) throws Exception {
    try (PluginLoader plugin = new PluginLoader(undefended, ForeignGrpc.jars())) {
      assertThatThrownBy(() -> plugin.loadClass("io.grpc." + type).getMethod(method).invoke(null))
          .rootCause()
          .hasMessageContaining(fault);
    }
  }
}
