package io.firn.tools.emulator.jdbc;

import io.firn.tools.emulator.http.Request;
import io.firn.tools.emulator.http.Response;
import io.firn.tools.emulator.http.Server;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Answers "in progress" for a statement that takes long, so that the driver asks again. If its
 * request stayed open instead, the driver would time out and send the statement a second time.
 */
final class Executions {
  static final String PATH = "/pending/";

  private static final String IN_PROGRESS = "333334";

  private final Map<String, FutureTask<Response>> pending = new ConcurrentHashMap<>();
  private final Duration patience;

  Executions(Duration patience) {
    this.patience = patience;
  }

  Response start(Server.Handler handler, Request request) throws IOException, InterruptedException {
    String id = UUID.randomUUID().toString();
    FutureTask<Response> task = new FutureTask<>(() -> handler.handle(request));
    pending.put(id, task);
    Thread thread = new Thread(task, "statement-" + id);
    thread.setDaemon(true);
    thread.start();
    return await(id);
  }

  Response poll(Request request) throws IOException, InterruptedException {
    return await(request.path().substring(PATH.length()));
  }

  private Response await(String id) throws IOException, InterruptedException {
    FutureTask<Response> task = pending.get(id);
    if (task == null) {
      return Response.text(404, "No such statement.");
    }
    try {
      Response response = task.get(patience.toMillis(), TimeUnit.MILLISECONDS);
      pending.remove(id);
      return response;
    } catch (TimeoutException e) {
      return Response.json(
          200,
          Map.of(
              "success",
              true,
              "code",
              IN_PROGRESS,
              "data",
              Map.of("queryId", id, "getResultUrl", PATH + id)));
    } catch (ExecutionException e) {
      pending.remove(id);
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    }
  }
}
