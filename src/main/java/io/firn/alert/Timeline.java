package io.firn.alert;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Figures placed in time, with the total of any span in logarithmic time, so that a record out of
 * order costs no more than one in order. It is a treap. The totals are exact, so its random shape
 * cannot show in them.
 */
final class Timeline {
  /** The totals of some records' measures. */
  record Totals(long count, BigDecimal sum, BigDecimal squares, double min, double max) {
    static final Totals NONE = unmeasured(0);
    static final Totals ONE = unmeasured(1);

    private static Totals unmeasured(long count) {
      return new Totals(
          count, BigDecimal.ZERO, BigDecimal.ZERO, Double.MAX_VALUE, -Double.MAX_VALUE);
    }

    static Totals of(BigDecimal value) {
      return new Totals(1, value, value.pow(2), value.doubleValue(), value.doubleValue());
    }

    Totals plus(Totals other) {
      if (count == 0 || other.count == 0) {
        return count == 0 ? other : this;
      }
      return new Totals(
          count + other.count,
          sum.add(other.sum),
          squares.add(other.squares),
          Math.min(min, other.min),
          Math.max(max, other.max));
    }

    double mean() {
      return sum.divide(BigDecimal.valueOf(count), MathContext.DECIMAL128).doubleValue();
    }

    /** Of the population, so it is zero for one record. */
    double stddev() {
      BigDecimal spread = squares.multiply(BigDecimal.valueOf(count)).subtract(sum.pow(2));
      return Math.sqrt(spread.doubleValue()) / count;
    }
  }

  private static final class Node {
    final long time;
    final long id;
    final Totals own;
    final int priority = ThreadLocalRandom.current().nextInt();
    Totals all;
    @Nullable Node left;
    @Nullable Node right;

    Node(long time, long id, Totals own) {
      this.time = time;
      this.id = id;
      this.own = own;
      this.all = own;
    }

    boolean follows(long otherTime, long otherId) {
      return time != otherTime ? time > otherTime : id > otherId;
    }

    Node with(@Nullable Node newLeft, @Nullable Node newRight) {
      left = newLeft;
      right = newRight;
      all = all(left).plus(own).plus(all(right));
      return this;
    }
  }

  private @Nullable Node root;

  void add(long time, long id, Totals own) {
    root = insert(root, new Node(time, id, own));
  }

  void remove(long time, long id) {
    root = delete(root, time, id);
  }

  /** The totals of the span that excludes its first instant and includes its last. */
  Totals between(long after, long upTo) {
    return total(root, after, upTo);
  }

  private static Totals total(@Nullable Node node, long after, long upTo) {
    if (node == null || (after == Long.MIN_VALUE && upTo == Long.MAX_VALUE)) {
      return all(node);
    }
    if (node.time <= after || node.time > upTo) {
      return total(node.time > upTo ? node.left : node.right, after, upTo);
    }
    return total(node.left, after, Long.MAX_VALUE)
        .plus(node.own)
        .plus(total(node.right, Long.MIN_VALUE, upTo));
  }

  private static Node insert(@Nullable Node node, Node added) {
    if (node == null) {
      return added;
    }
    if (node.follows(added.time, added.id)) {
      Node child = insert(node.left, added);
      return child.priority > node.priority
          ? child.with(child.left, node.with(child.right, node.right))
          : node.with(child, node.right);
    }
    Node child = insert(node.right, added);
    return child.priority > node.priority
        ? child.with(node.with(node.left, child.left), child.right)
        : node.with(node.left, child);
  }

  private static @Nullable Node delete(@Nullable Node node, long time, long id) {
    if (node == null) {
      return null;
    }
    if (node.time == time && node.id == id) {
      return join(node.left, node.right);
    }
    return node.follows(time, id)
        ? node.with(delete(node.left, time, id), node.right)
        : node.with(node.left, delete(node.right, time, id));
  }

  private static @Nullable Node join(@Nullable Node left, @Nullable Node right) {
    if (left == null || right == null) {
      return left == null ? right : left;
    }
    return left.priority > right.priority
        ? left.with(left.left, join(left.right, right))
        : right.with(join(left, right.left), right.right);
  }

  private static Totals all(@Nullable Node node) {
    return node == null ? Totals.NONE : node.all;
  }
}
