import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Java's producer on its defaults, writing to every partition in turn. For each line of input it waits for the sends
 * under way, and prints what it has seen since the last line. Arguments: bootstrap servers, topic.
 */
public class Probe {
  private static final int SEND_INTERVAL_MS = 5;

  public static void main(String[] args) throws Exception {
    var serializer = new ByteArraySerializer();
    var producer = new KafkaProducer<>(Map.<String, Object>of("bootstrap.servers", args[0]), serializer, serializer);
    int partitions = producer.partitionsFor(args[1]).size();
    var sent = new AtomicLong();
    var acknowledged = new AtomicLong();
    var failed = new AtomicLong();
    var longestNanos = new AtomicLong();

    Runnable send = () -> {
      long sentAt = System.nanoTime();
      int partition = (int) (sent.getAndIncrement() % partitions);
      producer.send(new ProducerRecord<byte[], byte[]>(args[1], partition, null, new byte[100]), (where, error) -> {
        (error == null ? acknowledged : failed).incrementAndGet();
        longestNanos.accumulateAndGet(System.nanoTime() - sentAt, Math::max);
      });
    };
    Executors.newSingleThreadScheduledExecutor().scheduleAtFixedRate(send, 0, SEND_INTERVAL_MS, TimeUnit.MILLISECONDS);

    var input = new BufferedReader(new InputStreamReader(System.in));
    while (input.readLine() != null) {
      producer.flush();
      System.out.printf("{\"acknowledged\":%d,\"failed\":%d,\"longestMs\":%d}%n",
          acknowledged.getAndSet(0), failed.getAndSet(0), longestNanos.getAndSet(0) / 1_000_000);
    }
    System.exit(0);
  }
}
