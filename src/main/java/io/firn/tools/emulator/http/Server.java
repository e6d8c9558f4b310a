package io.firn.tools.emulator.http;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves each request, on a thread of its own, by the longest route that its path starts with. */
public final class Server implements AutoCloseable {
  /** Answers a request. */
  public interface Handler {
    Response handle(Request request) throws IOException, SQLException, InterruptedException;
  }

  /** Stands between every request and its route. */
  public interface Interceptor {
    Response handle(Request request, Handler route)
        throws IOException, SQLException, InterruptedException;
  }

  private static final Logger LOG = LoggerFactory.getLogger(Server.class);
  private static final int MAX_BODY_BYTES = 128 << 20;

  static {
    // Headers and body are written apart, so without this each answer waits 40 ms for an ACK.
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  private final HttpServer server;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final ConcurrentSkipListMap<String, Handler> routes = new ConcurrentSkipListMap<>();
  private volatile Interceptor interceptor = (request, route) -> route.handle(request);

  /** Binds the port, or any free one for 0, but answers nothing before {@link #start}. */
  public Server(int port) throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 256);
    server.setExecutor(threads);
    server.createContext("/", this::serve);
  }

  public void route(String pathPrefix, Handler handler) {
    routes.put(pathPrefix, handler);
  }

  public void intercept(Interceptor interceptor) {
    this.interceptor = interceptor;
  }

  public void start() {
    server.start();
  }

  public int port() {
    return server.getAddress().getPort();
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      Response response = answer(exchange);
      if (response.status() != Response.HANG_UP.status()) {
        response.headers().forEach(exchange.getResponseHeaders()::set);
        int length = response.body().length;
        exchange.sendResponseHeaders(response.status(), length == 0 ? -1 : length);
        exchange.getResponseBody().write(response.body());
      }
    }
  }

  private Response answer(HttpExchange exchange) {
    try {
      InputStream in = exchange.getRequestBody();
      if ("gzip".equals(exchange.getRequestHeaders().getFirst("Content-Encoding"))) {
        in = new GZIPInputStream(in);
      }
      byte[] body = in.readNBytes(MAX_BODY_BYTES + 1);
      if (body.length > MAX_BODY_BYTES) {
        return Response.text(413, "A request may hold at most " + MAX_BODY_BYTES + " bytes.");
      }
      return interceptor.handle(
          new Request(
              exchange.getRequestMethod(),
              exchange.getRequestURI(),
              exchange.getRequestHeaders(),
              body),
          this::dispatch);
    } catch (JsonProcessingException | ZipException e) {
      return Response.text(400, "The request's body is malformed.");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Response.HANG_UP;
    } catch (IOException | SQLException | RuntimeException e) {
      LOG.error("Cannot answer {}", exchange.getRequestURI().getPath(), e);
      return Response.text(500, e.toString());
    }
  }

  private Response dispatch(Request request)
      throws IOException, SQLException, InterruptedException {
    for (Map.Entry<String, Handler> route : routes.descendingMap().entrySet()) {
      if (request.path().startsWith(route.getKey())) {
        return route.getValue().handle(request);
      }
    }
    return Response.text(404, "The Firn emulator does not serve " + request.path());
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
    try {
      threads.awaitTermination(10, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
