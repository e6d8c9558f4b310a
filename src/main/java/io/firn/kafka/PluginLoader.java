package io.firn.kafka;

import java.util.function.Supplier;

/**
 * Kafka finds login modules, config providers and the like through the thread's class loader. The
 * plugin's loader sees the worker's class path and its other plugins, and Connect uses it to make a
 * task's consumer. Not every thread that calls this package has it.
 */
final class PluginLoader {
  static final ClassLoader LOADER = PluginLoader.class.getClassLoader();

  private PluginLoader() {}

  /** Threads that the work starts keep the plugin's loader. */
  static <T> T call(Supplier<T> work) {
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(LOADER);
    try {
      return work.get();
    } finally {
      thread.setContextClassLoader(before);
    }
  }
}
