package dev.millrace.common;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Set;
import javax.management.Attribute;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TaskBeanTest {
  private final MBeanServer server = ManagementFactory.getPlatformMBeanServer();

  @ParameterizedTest
  @ValueSource(strings = {"plain", "", "a,task=9", "a:b", "\"q\"", "*", "?", "c:\\d\ne", "données"})
  void aConnectorsNameStaysText(String connector) throws JMException {
    TaskBean bean = register(connector, 7);
    Set<ObjectName> names = names();
    bean.close();

    assertThat(names).hasSize(1);
    ObjectName name = names.iterator().next();
    assertThat(ObjectName.unquote(name.getKeyProperty("connector"))).isEqualTo(connector);
    assertThat(name.getKeyProperty("task")).isEqualTo("3");
    assertThat(names()).isEmpty();
  }

  @Test
  void aPredecessorThatStopsLateLeavesItsSuccessorInPlace() throws JMException {
    TaskBean older = register("c", 1);
    TaskBean newer = register("c", 2);
    older.close();

    assertThat(server.getAttribute(names().iterator().next(), "n-total")).isEqualTo(2L);
    newer.close();
    assertThat(names()).isEmpty();
  }

  @Test
  void closingTwiceLeavesALaterTaskInPlace() throws JMException {
    TaskBean older = register("c", 1);
    older.close();
    TaskBean newer = register("c", 2);
    older.close();

    String[] wanted = {"n-total", "unheard-of"};
    assertThat(server.getAttributes(names().iterator().next(), wanted).asList())
        .containsExactly(new Attribute("n-total", 2L));
    newer.close();
  }

  private static TaskBean register(String connector, long value) {
    return TaskBean.register(
        "test", connector, 3, List.of(Metric.counter("n-total", "A number", () -> value)));
  }

  private Set<ObjectName> names() throws JMException {
    return server.queryNames(new ObjectName("dev.millrace:type=test,*"), null);
  }
}
