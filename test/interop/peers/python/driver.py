"""Runs the commands of clients/commands.ts on confluent-kafka, which wraps librdkafka."""

import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from confluent_kafka import Consumer, ConsumerGroupTopicPartitions, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
    NewTopic,
    OffsetSpec,
)

ADDRESS = {"bootstrap.servers": sys.argv[1]}
# Gives up on a silent broker soon, and soon looks for another.
IMPATIENCE = {
    "socket.timeout.ms": 2000,
    "topic.metadata.refresh.interval.ms": 1000,
    "metadata.max.age.ms": 900_000,
    "retry.backoff.max.ms": 200,
    "reconnect.backoff.max.ms": 500,
}
output_lock = threading.Lock()
members = {}
streams = []


def say(**message):
    with output_lock:
        print(json.dumps(message), flush=True)


def text(data):
    return None if data is None else data.decode()


def only_result(futures):
    (future,) = futures.values()
    return future.result()


@cache
def admin():
    return AdminClient(ADDRESS)


@cache
def producer_for(codec, idempotent):
    return Producer({**ADDRESS, "compression.type": codec, "enable.idempotence": idempotent})


def connect_with(settings):
    ADDRESS.clear()
    ADDRESS.update(settings)
    admin.cache_clear()
    producer_for.cache_clear()


def log_in():
    """The library only reports a refusal, and goes on trying."""
    errors = []
    producer = Producer({**ADDRESS, "error_cb": errors.append})
    while not errors:
        try:
            return producer.list_topics(timeout=0.2).cluster_id
        except KafkaException:
            producer.poll(0)
    raise KafkaException(errors[0])


def produce(topic, partition, messages, codec="none", idempotent=False):
    producer = producer_for(codec, idempotent)
    reports = []
    for message in messages:
        producer.produce(
            topic,
            partition=partition,
            key=message["key"],
            value=message["value"],
            headers=[tuple(header) for header in message["headers"]],
            on_delivery=lambda error, sent: reports.append((error, sent.offset())),
        )
    producer.flush()
    for error, _ in reports:
        if error:
            raise KafkaException(error)
    return [offset for _, offset in reports]


def start_stream(**plan):
    stopping = threading.Event()
    streams.append((stopping, ThreadPoolExecutor().submit(stream, stopping, **plan)))


def stream(stopping, topic, partitions, name, value, intervalMs):
    settings = {"acks": "all", "enable.idempotence": True, "request.timeout.ms": 1000, "message.timeout.ms": 0}
    producer = Producer({**ADDRESS, **IMPATIENCE, **settings})
    round_count = 0
    while not stopping.wait(intervalMs / 1000):
        key = f"{name} {round_count}"
        for partition in range(partitions):
            producer.produce(topic, partition=partition, key=key, value=value, on_delivery=report_delivery)
        round_count += 1
        producer.poll(0)
    producer.flush()
    return round_count


def report_delivery(error, sent):
    offset = -1 if sent.offset() is None else sent.offset()
    failure = {"error": str(error)} if error else {}
    say(event="delivery", key=text(sent.key()), partition=sent.partition(), offset=offset, **failure)


def stop_stream():
    stopping, round_count = streams.pop()
    stopping.set()
    return round_count.result()


def subscribe(consumer, group, topic, pattern=None, rebalancing=None, assignor=None, instanceId=None, isImpatient=False):
    settings = {**ADDRESS, "group.id": group, "auto.offset.reset": "earliest"}
    if rebalancing == "cooperative":
        settings["partition.assignment.strategy"] = "cooperative-sticky"
    if rebalancing == "by the broker":
        settings["group.protocol"] = "consumer"
    if assignor:
        settings["group.remote.assignor"] = assignor
    if instanceId:
        settings["group.instance.id"] = instanceId
    if isImpatient:
        settings |= IMPATIENCE | {"heartbeat.interval.ms": 500, "session.timeout.ms": 6000}
        settings |= {"max.poll.interval.ms": 10_000, "auto.commit.interval.ms": 200}

    def reporter(event):
        return lambda _, moved: say(consumer=consumer, event=event, partitions=[each.partition for each in moved])

    subscription = [f"^{pattern}" if pattern else topic]
    client = Consumer(settings)
    client.subscribe(subscription, on_assign=reporter("assigned"), on_revoke=reporter("revoked"))
    closing = threading.Event()
    thread = threading.Thread(target=poll, args=(consumer, client, closing))
    thread.start()
    members[consumer] = (closing, thread)


def poll(consumer, client, closing):
    while not closing.is_set():
        message = client.poll(0.1)
        if message is None:
            continue
        if message.error():
            say(consumer=consumer, event="error", error=str(message.error()))
            continue
        record = {
            "partition": message.partition(),
            "offset": message.offset(),
            "key": text(message.key()),
            "value": text(message.value()),
            "headers": [[key, text(value)] for key, value in message.headers() or []],
        }
        say(consumer=consumer, event="record", record=record)
    client.close()


def close_consumer(consumer):
    closing, thread = members.pop(consumer)
    closing.set()
    thread.join()


def list_brokers():
    return [f"{node.host}:{node.port}" for node in admin().describe_cluster().result().nodes]


def list_topics():
    return list(admin().list_topics().topics)


def count_partitions(topic):
    return len(admin().list_topics().topics[topic].partitions)


def offset_at(topic, timestamp):
    spec = {-2: OffsetSpec.earliest(), -1: OffsetSpec.latest()}.get(timestamp) or OffsetSpec.for_timestamp(timestamp)
    return only_result(admin().list_offsets({TopicPartition(topic, 0): spec})).offset


def create_topic(topic, partitions, configs):
    only_result(admin().create_topics([NewTopic(topic, partitions, config=configs)]))


def grow_topic(topic, partitions):
    only_result(admin().create_partitions([NewPartitions(topic, partitions)]))


def delete_topic(topic):
    only_result(admin().delete_topics([topic]))


def delete_records(topic, offset):
    only_result(admin().delete_records([TopicPartition(topic, 0, offset)]))


def get_topic_config(topic, name):
    return only_result(admin().describe_configs([ConfigResource("topic", topic)]))[name].value


def set_topic_config(topic, name, value):
    edit = ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET)
    only_result(admin().incremental_alter_configs([ConfigResource("topic", topic, incremental_configs=[edit])]))


def get_broker_config(name):
    return only_result(admin().describe_configs([ConfigResource("broker", "1")]))[name].value


def list_groups():
    return [listing.group_id for listing in admin().list_consumer_groups().result().valid]


def describe_group(group):
    description = only_result(admin().describe_consumer_groups([group]))
    assignments = [[each.partition for each in member.assignment.topic_partitions] for member in description.members]
    return {"state": description.state.name.capitalize(), "assignments": assignments}


def get_group_offset(group, topic):
    request = ConsumerGroupTopicPartitions(group, [TopicPartition(topic, 0)])
    return only_result(admin().list_consumer_group_offsets([request])).topic_partitions[0].offset


def set_group_offset(group, topic, offset):
    request = ConsumerGroupTopicPartitions(group, [TopicPartition(topic, 0, offset)])
    error = only_result(admin().alter_consumer_group_offsets([request])).topic_partitions[0].error
    if error:
        raise KafkaException(error)


def delete_group(group):
    only_result(admin().delete_consumer_groups([group]))


for line in sys.stdin:
    args = json.loads(line)
    function_name = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in args.pop("command"))
    try:
        say(result=globals()[function_name](**args))
    except KafkaException as failure:
        say(error=str(failure), code=failure.args[0].code())
    except Exception as failure:
        say(error=repr(failure), code=-1)

# The consumers' threads must not keep the process alive once the test has gone.
os._exit(0)
