package io.firn.common;

import static java.util.concurrent.TimeUnit.MINUTES;

import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor.DiscardPolicy;

/** Makes the plugin's thread pools. */
public final class Threads {
  private Threads() {}

  /** Daemon threads that end when idle. Jobs that are given after a shutdown are dropped. */
  public static ScheduledExecutorService pool(String name, int threads) {
    var pool =
        new ScheduledThreadPoolExecutor(threads, job -> daemon(name, job), new DiscardPolicy());
    pool.setKeepAliveTime(1, MINUTES);
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  /** A daemon thread that has yet to be started. */
  public static Thread daemon(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    return thread;
  }
}
