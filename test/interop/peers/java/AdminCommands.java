import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;

final class AdminCommands {
  private final Admin admin;

  AdminCommands(Map<String, Object> connection) {
    admin = Admin.create(connection);
  }

  void close() {
    admin.close(Duration.ZERO);
  }

  Object run(JsonNode args) throws Exception {
    var topic = args.path("topic").asText();
    var group = args.path("group").asText();
    var name = args.path("name").asText();
    var offset = args.path("offset").asLong();
    var partitions = args.path("partitions").asInt();
    var partition = new TopicPartition(topic, 0);
    var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    return switch (args.get("command").asText()) {
      case "listBrokers" ->
          admin.describeCluster().nodes().get().stream().map(node -> node.host() + ":" + node.port()).toList();
      case "logIn" -> admin.describeCluster().clusterId().get();
      case "listTopics" -> admin.listTopics().names().get();
      case "countPartitions" ->
          admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).partitions().size();
      case "offsetAt" -> offsetAt(partition, args.get("timestamp").asLong());
      case "createTopic" -> createTopic(new NewTopic(topic, partitions, (short) -1), args.get("configs"));
      case "growTopic" -> admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(partitions))).all().get();
      case "deleteTopic" -> admin.deleteTopics(List.of(topic)).all().get();
      case "deleteRecords" -> admin.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(offset))).all().get();
      case "getTopicConfig" -> getConfig(resource, name);
      case "setTopicConfig" -> setConfig(resource, new ConfigEntry(name, args.get("value").asText()));
      case "getBrokerConfig" -> getConfig(new ConfigResource(ConfigResource.Type.BROKER, "1"), name);
      case "listGroups" -> admin.listGroups().all().get().stream().map(GroupListing::groupId).toList();
      case "describeGroup" -> describeGroup(group);
      case "getGroupOffset" ->
          admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get().get(partition).offset();
      case "setGroupOffset" ->
          admin.alterConsumerGroupOffsets(group, Map.of(partition, new OffsetAndMetadata(offset))).all().get();
      case "deleteGroup" -> admin.deleteConsumerGroups(List.of(group)).all().get();
      default -> throw new IllegalArgumentException("No such command: " + args);
    };
  }

  private long offsetAt(TopicPartition partition, long timestamp) throws Exception {
    var spec =
        timestamp == -2
            ? OffsetSpec.earliest()
            : timestamp == -1 ? OffsetSpec.latest() : OffsetSpec.forTimestamp(timestamp);
    return admin.listOffsets(Map.of(partition, spec)).partitionResult(partition).get().offset();
  }

  private Void createTopic(NewTopic topic, JsonNode configs) throws Exception {
    var values = new HashMap<String, String>();
    for (var entry : configs.properties()) values.put(entry.getKey(), entry.getValue().asText());
    return admin.createTopics(List.of(topic.configs(values))).all().get();
  }

  private String getConfig(ConfigResource resource, String name) throws Exception {
    return admin.describeConfigs(List.of(resource)).all().get().get(resource).get(name).value();
  }

  private Void setConfig(ConfigResource resource, ConfigEntry entry) throws Exception {
    var edit = new AlterConfigOp(entry, AlterConfigOp.OpType.SET);
    return admin.incrementalAlterConfigs(Map.of(resource, List.of(edit))).all().get();
  }

  private Object describeGroup(String group) throws Exception {
    var description = admin.describeConsumerGroups(List.of(group)).all().get().get(group);
    var assignments =
        description.members().stream()
            .map(member -> member.assignment().topicPartitions().stream().map(TopicPartition::partition).toList())
            .toList();
    return Map.of("state", description.groupState().toString(), "assignments", assignments);
  }
}
