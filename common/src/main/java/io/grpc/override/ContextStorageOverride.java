package io.grpc.override;

import io.grpc.Context;

/**
 * Keeps gRPC's context per thread, as gRPC does by default. gRPC loads any class of this name, and
 * a plugin that has none gets the worker's. That one extends the worker's gRPC, so the plugin's
 * cannot use it and fails every call. Cloud Storage's HTTP client uses the context too.
 */
public final class ContextStorageOverride extends Context.Storage {
  private static final ThreadLocal<Context> ATTACHED = new ThreadLocal<>();

  @Override
  public Context current() {
    Context attached = ATTACHED.get();
    return attached == null ? Context.ROOT : attached;
  }

  @Override
  public Context doAttach(Context context) {
    Context previous = current();
    ATTACHED.set(context);
    return previous;
  }

  /** Leaves nothing of the plugin on a thread that belongs to the worker. */
  @Override
  public void detach(Context context, Context previous) {
    ATTACHED.set(Context.ROOT.equals(previous) ? null : previous);
  }
}
