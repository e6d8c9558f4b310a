package io.firn.row;

import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.Arrays;
import java.util.Collection;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import java.util.Spliterator;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A map that is filled with distinct names and then only iterated. Each record needs a few maps,
 * and hashing their keys would be a quarter of the cost of making its row.
 */
public final class AppendOnlyMap extends AbstractMap<String, @Nullable Object> {
  private final String[] names;
  private final @Nullable Object[] values;
  private int size;

  public AppendOnlyMap(int capacity) {
    names = new String[capacity];
    values = new Object[capacity];
  }

  public void add(String name, @Nullable Object value) {
    names[size] = name;
    values[size++] = value;
  }

  @Override
  public int size() {
    return size;
  }

  @Override
  public void forEach(BiConsumer<? super String, ? super @Nullable Object> action) {
    for (int i = 0; i < size; i++) {
      action.accept(names[i], values[i]);
    }
  }

  @Override
  public Set<String> keySet() {
    return new View<>(i -> names[i]) {
      @Override
      public Spliterator<String> spliterator() {
        return Arrays.spliterator(names, 0, size);
      }
    };
  }

  @Override
  public Collection<@Nullable Object> values() {
    return Arrays.asList(Arrays.copyOf(values, size));
  }

  @Override
  public Set<Map.Entry<String, @Nullable Object>> entrySet() {
    return new View<>(i -> new SimpleImmutableEntry<>(names[i], values[i]));
  }

  private class View<T> extends AbstractSet<T> {
    private final IntFunction<T> element;

    View(IntFunction<T> element) {
      this.element = element;
    }

    @Override
    public int size() {
      return size;
    }

    @Override
    public Iterator<T> iterator() {
      return new Iterator<>() {
        private int next;

        @Override
        public boolean hasNext() {
          return next < size;
        }

        @Override
        public T next() {
          return element.apply(next++);
        }
      };
    }
  }
}
