"""Runs the commands of transactions/commands.ts on confluent-kafka, which wraps librdkafka."""

import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, Producer, TopicPartition

IMPATIENCE = {
    "socket.timeout.ms": 2000,
    "topic.metadata.refresh.interval.ms": 1000,
    "metadata.max.age.ms": 900_000,
    "retry.backoff.max.ms": 200,
    "reconnect.backoff.max.ms": 500,
}
CALL_TIMEOUT_S = 60
IMPATIENT_CALL_TIMEOUT_S = 5
output_lock = threading.Lock()
sessions = {}


def say(**message):
    with output_lock:
        print(json.dumps(message), flush=True)


def common_settings(is_impatient):
    return {"bootstrap.servers": sys.argv[1], **(IMPATIENCE if is_impatient else {})}


def poll(consumer, timeout_s):
    """The next record, if one comes. The library recovers from the errors that it reports here."""
    message = consumer.poll(timeout_s)
    if message is None:
        return None
    if message.error():
        print(message.error(), file=sys.stderr)
        return None
    key, value = message.key().decode(), message.value() and message.value().decode()
    return {"partition": message.partition(), "offset": message.offset(), "key": key, "value": value}


def watch(reader, topic, partitions, isolation, isImpatient=False):
    # It must name a group, though it never joins it.
    settings = {"group.id": "unused", "enable.auto.commit": False, "isolation.level": isolation}
    consumer = Consumer(common_settings(isImpatient) | settings | {"auto.offset.reset": "earliest"})
    consumer.assign([TopicPartition(topic, index, OFFSET_BEGINNING) for index in range(partitions)])

    def read():
        while True:
            if record := poll(consumer, 1):
                say(event="record", reader=reader, record=record)

    threading.Thread(target=read).start()


class Session:
    """A transactional producer, and perhaps the consumer whose offsets it commits."""

    def __init__(self, transactionalId, timeoutMs, source=None, isImpatient=False):
        settings = {"transactional.id": transactionalId, "transaction.timeout.ms": timeoutMs}
        if isImpatient:
            settings["request.timeout.ms"] = 1000
        self.producer = Producer(common_settings(isImpatient) | settings)
        self.patience_s = IMPATIENT_CALL_TIMEOUT_S if isImpatient else CALL_TIMEOUT_S
        self.sender = ThreadPoolExecutor(1)
        self.source = source
        self.taken = []
        self.membership = None
        self.consumer = source and self.subscribe(isImpatient)

    def subscribe(self, is_impatient):
        settings = {
            "group.id": self.source["group"],
            "group.protocol": self.source["protocol"],
            "enable.auto.commit": False,
            "auto.offset.reset": "earliest",
            "max.partition.fetch.bytes": 4096,
            "queued.min.messages": 100,
            "fetch.queue.backoff.ms": 50,
        }
        if is_impatient:
            settings |= {"heartbeat.interval.ms": 500, "session.timeout.ms": 6000, "max.poll.interval.ms": 10_000}
        consumer = Consumer(common_settings(is_impatient) | settings)
        consumer.subscribe([self.source["topic"]], on_assign=self.assigned, on_revoke=lambda *_: self.taken.clear())
        return consumer

    def assigned(self, consumer, _partitions):
        # Asked later, a consumer that has lost its place names no generation, and no broker could refuse its offsets.
        self.membership = consumer.consumer_group_metadata()

    def init(self):
        self.producer.init_transactions(CALL_TIMEOUT_S)

    def take(self):
        while len(self.taken) < self.source["maxRecords"] and (record := poll(self.consumer, 0.2)):
            self.taken.append(record)
        return self.taken

    def begin(self):
        self.producer.begin_transaction()

    def send(self, topic, records):
        errors = []
        for record in records:
            self.producer.produce(topic, **record, on_delivery=lambda error, _: errors.append(error))
        self.producer.flush()
        for error in filter(None, errors):
            raise KafkaException(error)

    def sendOffsets(self):
        ends = {record["partition"]: record["offset"] + 1 for record in self.taken}
        # If the group's coordinator has been missing from the metadata, this can outlast any timeout and send nothing.
        send = self.producer.send_offsets_to_transaction
        self.sender.submit(send, self.places(ends), self.membership, CALL_TIMEOUT_S).result(self.patience_s)

    def commit(self):
        try:
            self.producer.commit_transaction(CALL_TIMEOUT_S)
        except KafkaException as failure:
            if not failure.args[0].txn_requires_abort():
                raise
            self.abort()
            return False
        self.taken.clear()
        return True

    def abort(self):
        self.producer.abort_transaction(CALL_TIMEOUT_S)
        for start in self.places({record["partition"]: record["offset"] for record in reversed(self.taken)}):
            self.consumer.seek(start)
        self.taken.clear()

    def close(self):
        if self.consumer:
            self.consumer.close()

    def places(self, offsets):
        return [TopicPartition(self.source["topic"], partition, offset) for partition, offset in offsets.items()]


def run(command, session=None, **args):
    if command == "watch":
        return watch(**args)
    if command == "open":
        sessions[session] = Session(**args)
        return None
    target = sessions.pop(session) if command == "close" else sessions[session]
    return getattr(target, command)(**args)


for line in sys.stdin:
    try:
        say(result=run(**json.loads(line)))
    except Exception as failure:
        say(error=repr(failure))

# The readers' threads must not keep the process alive once the test has gone.
os._exit(0)
