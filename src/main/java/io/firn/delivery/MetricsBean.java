package io.firn.delivery;

import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.AttributeNotFoundException;
import javax.management.DynamicMBean;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Named figures, read-only, over JMX. */
final class MetricsBean implements DynamicMBean {
  private static final Logger log = LoggerFactory.getLogger(MetricsBean.class);

  /** A task that is slow to stop overlaps its successor, and must not take the successor's bean. */
  private static final Map<String, MetricsBean> PUBLISHED = new HashMap<>();

  private final String name;
  private final Supplier<Map<String, LongSupplier>> metrics;

  MetricsBean(String name, Supplier<Map<String, LongSupplier>> metrics) {
    this.name = name;
    this.metrics = metrics;
  }

  void publish() {
    synchronized (PUBLISHED) {
      MetricsBean former = PUBLISHED.get(name);
      if (former != null) {
        former.withdraw();
      }
      try {
        ManagementFactory.getPlatformMBeanServer().registerMBean(this, new ObjectName(name));
        PUBLISHED.put(name, this);
      } catch (JMException e) {
        log.warn("Could not publish the metrics {}", name, e);
      }
    }
  }

  void withdraw() {
    synchronized (PUBLISHED) {
      try {
        if (PUBLISHED.remove(name, this)) {
          ManagementFactory.getPlatformMBeanServer().unregisterMBean(new ObjectName(name));
        }
      } catch (JMException e) {
        log.warn("Could not withdraw the metrics {}", name, e);
      }
    }
  }

  @Override
  public Object getAttribute(String attribute) throws AttributeNotFoundException {
    LongSupplier metric = metrics.get().get(attribute);
    if (metric == null) {
      throw new AttributeNotFoundException(attribute);
    }
    return metric.getAsLong();
  }

  @Override
  public AttributeList getAttributes(String[] attributes) {
    Map<String, LongSupplier> known = metrics.get();
    AttributeList found = new AttributeList();
    for (String attribute : attributes) {
      LongSupplier metric = known.get(attribute);
      if (metric != null) {
        found.add(new Attribute(attribute, metric.getAsLong()));
      }
    }
    return found;
  }

  @Override
  public MBeanInfo getMBeanInfo() {
    MBeanAttributeInfo[] attributes =
        metrics.get().keySet().stream()
            .map(metric -> new MBeanAttributeInfo(metric, "long", metric, true, false, false))
            .toArray(MBeanAttributeInfo[]::new);
    return new MBeanInfo(getClass().getName(), "Firn", attributes, null, null, null);
  }

  @Override
  public void setAttribute(Attribute attribute) throws AttributeNotFoundException {
    throw new AttributeNotFoundException("Metrics are read-only");
  }

  @Override
  public AttributeList setAttributes(AttributeList attributes) {
    return new AttributeList();
  }

  @Override
  public Object invoke(String action, Object[] parameters, String[] signature) {
    throw new UnsupportedOperationException(action);
  }
}
