package io.firn.tools.emulator.streaming;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.firn.tools.emulator.http.Request;
import io.firn.tools.emulator.http.Response;
import io.firn.tools.emulator.http.Server;
import io.firn.tools.emulator.streaming.Fault.Call;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The faults that strike requests on their way to, or back from, any of the emulator's routes. */
final class RequestFaults implements Server.Interceptor {
  private final List<Fault> armed = new ArrayList<>();
  private final AtomicLong strikes;
  private CountDownLatch healed = new CountDownLatch(1);

  private record Strike(Fault fault, CountDownLatch healed) {}

  RequestFaults(AtomicLong strikes) {
    this.strikes = strikes;
  }

  synchronized void arm(Fault fault) {
    armed.add(fault);
  }

  synchronized void heal() {
    armed.clear();
    healed.countDown();
    healed = new CountDownLatch(1);
  }

  @Override
  public Response handle(Request request, Server.Handler route)
      throws IOException, SQLException, InterruptedException {
    Strike strike = request.path().equals(Fault.PATH) ? null : strike(request);
    if (strike == null) {
      return route.handle(request);
    }
    return switch (strike.fault().kind()) {
      case HANG -> {
        strike.healed().await();
        yield route.handle(request);
      }
      case LOSE_ANSWER -> {
        route.handle(request);
        yield Response.HANG_UP;
      }
      case LOSE_REQUEST -> Response.HANG_UP;
      default ->
          Response.json(
              strike.fault().status(), Map.of("code", "INJECTED", "message", "An injected fault."));
    };
  }

  private synchronized @Nullable Strike strike(Request request) {
    for (int i = 0; i < armed.size(); i++) {
      Fault fault = armed.get(i);
      if (fault.times() > 0
          && (fault.call() == Call.ANY || fault.call() == call(request))
          && (fault.match().isEmpty() || matches(request, fault))) {
        armed.set(i, fault.times(fault.times() - 1));
        strikes.incrementAndGet();
        return new Strike(fault, healed);
      }
    }
    return null;
  }

  private static boolean matches(Request request, Fault fault) {
    return contains(request.path() + " " + new String(request.body(), ISO_8859_1), fault);
  }

  static boolean contains(String text, Fault fault) {
    String[] words = fault.match().toUpperCase(Locale.ROOT).split(" ", -1);
    return Arrays.stream(words).allMatch(text.toUpperCase(Locale.ROOT)::contains);
  }

  private static Call call(Request request) {
    String path = request.path();
    if (path.endsWith("/write/blobs/") || path.endsWith("/rows")) {
      return Call.APPEND;
    }
    if (path.endsWith("/channels/open/") || request.method().equals("PUT")) {
      return Call.OPEN;
    }
    if (path.endsWith("/channels/status/") || path.endsWith(":bulk-channel-status")) {
      return Call.STATUS;
    }
    if (path.startsWith("/queries/")) {
      return Call.SQL;
    }
    boolean login = path.matches(".*(login-request|token-request|/token|/hostname|/configure/)");
    return login ? Call.LOGIN : Call.ANY;
  }
}
