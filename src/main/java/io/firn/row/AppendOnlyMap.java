package io.firn.row;

import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.Iterator;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A map that is filled with distinct names and then only iterated. Each record needs a few maps,
 * and hashing their keys would be a quarter of the cost of making its row.
 */
public final class AppendOnlyMap extends AbstractMap<String, @Nullable Object> {
  /** Each name, followed by its value. */
  private final @Nullable Object[] pairs;

  private int size;

  public AppendOnlyMap(int capacity) {
    pairs = new Object[2 * capacity];
  }

  public void add(String name, @Nullable Object value) {
    pairs[2 * size] = name;
    pairs[2 * size++ + 1] = value;
  }

  @Override
  public int size() {
    return size;
  }

  @Override
  public Set<Map.Entry<String, @Nullable Object>> entrySet() {
    return new AbstractSet<>() {
      @Override
      public int size() {
        return size;
      }

      @Override
      public Iterator<Map.Entry<String, @Nullable Object>> iterator() {
        return new Iterator<>() {
          private int next;

          @Override
          public boolean hasNext() {
            return next < 2 * size;
          }

          @Override
          public Map.Entry<String, @Nullable Object> next() {
            String name = (String) Objects.requireNonNull(pairs[next++]);
            return new SimpleImmutableEntry<>(name, pairs[next++]);
          }
        };
      }
    };
  }
}
