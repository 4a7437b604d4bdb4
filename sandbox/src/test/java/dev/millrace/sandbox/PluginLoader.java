package dev.millrace.sandbox;

import java.io.IOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;

/** Loads as a worker does: from the plugin's jars first, and then from the worker's class path. */
final class PluginLoader extends URLClassLoader {
  private final URLClassLoader worker;

  PluginLoader(List<Path> plugin, List<Path> classPath) throws MalformedURLException {
    this(urls(plugin), new URLClassLoader(urls(classPath), getPlatformClassLoader()));
  }

  private PluginLoader(URL[] plugin, URLClassLoader worker) {
    super(plugin, worker);
    this.worker = worker;
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    Class<?> loaded = findLoadedClass(name);
    try {
      return loaded != null ? loaded : findClass(name);
    } catch (ClassNotFoundException e) {
      return worker.loadClass(name);
    }
  }

  @Override
  public void close() throws IOException {
    super.close();
    worker.close();
  }

  private static URL[] urls(List<Path> paths) throws MalformedURLException {
    URL[] urls = new URL[paths.size()];
    for (int i = 0; i < urls.length; i++) {
      urls[i] = paths.get(i).toUri().toURL();
    }
    return urls;
  }
}
