package dev.millrace.common;

import io.grpc.LoadBalancerProvider;
import io.grpc.LoadBalancerRegistry;
import io.grpc.ManagedChannelProvider;
import io.grpc.ManagedChannelRegistry;
import io.grpc.NameResolverProvider;
import io.grpc.NameResolverRegistry;
import java.lang.reflect.Field;
import java.util.Iterator;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.function.BiConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the providers of a worker's gRPC out of the plugin's. A plugin's class loader also lists
 * the service files on the worker's class path, and gRPC gives up at the first provider that
 * extends another copy of it. It has no setting for this, so its registries are filled here.
 */
final class GrpcProviders {
  private static final Logger LOG = LoggerFactory.getLogger(GrpcProviders.class);

  private GrpcProviders() {}

  static void registerOwn() {
    fill(new NameResolverRegistry(), NameResolverProvider.class, NameResolverRegistry::register);
    fill(new LoadBalancerRegistry(), LoadBalancerProvider.class, LoadBalancerRegistry::register);
    fill(
        new ManagedChannelRegistry(),
        ManagedChannelProvider.class,
        ManagedChannelRegistry::register);
  }

  private static <R, P> void fill(R registry, Class<P> service, BiConsumer<R, P> register) {
    Iterator<P> providers = ServiceLoader.load(service, service.getClassLoader()).iterator();
    while (providers.hasNext()) {
      try {
        register.accept(registry, providers.next());
      } catch (ServiceConfigurationError | IllegalArgumentException e) {
        LOG.debug("Skipping a gRPC provider that is the worker's, or not for this platform", e);
      }
    }
    makeDefault(registry);
  }

  private static void makeDefault(Object registry) {
    Class<?> type = registry.getClass();
    try {
      Field instance = type.getDeclaredField("instance");
      instance.setAccessible(true);
      // The lock and the test are those of getDefaultRegistry().
      synchronized (type) {
        if (instance.get(null) == null) {
          instance.set(null, registry);
        }
      }
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This version of gRPC keeps its " + type.getName() + " elsewhere", e);
    }
  }
}
