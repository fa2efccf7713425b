package main

import (
	"encoding/binary"
	"slices"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Sends at a fixed rate and times each record until a consumer has it. The clock starts when the record was due,
// not when it was sent, so a stall counts against every record that it holds up.
func latency(j job) result {
	producer := newProducer(j, kgo.ProducerLinger(0), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	consumer := newClient(j, kgo.ConsumeTopics(j.Topic))
	values := newPayloads()
	send := func(index int) {
		value := slices.Clone(values.take(j.RecordBytes))
		binary.BigEndian.PutUint64(value, uint64(index))
		producer.Produce(ctx, kgo.SliceRecord(value), func(_ *kgo.Record, err error) { must(err) })
	}
	receive := func(count int, each func(index int)) {
		for count > 0 {
			fetches := consumer.PollFetches(ctx)
			must(fetches.Err())
			fetches.EachRecord(func(record *kgo.Record) { each(int(binary.BigEndian.Uint64(record.Value))) })
			count -= fetches.NumRecords()
		}
	}

	// One record through each partition, so that both clients are connected and positioned.
	for index := range j.Partitions {
		send(index)
	}
	receive(j.Partitions, func(int) {})

	count := int(j.Seconds * float64(j.RecordsPerSecond))
	m := &meter{}
	m.start()
	dueAt := func(index int) time.Time {
		return m.started.Add(time.Duration(index) * time.Second / time.Duration(j.RecordsPerSecond))
	}
	go func() {
		for index := range count {
			sleepUntil(dueAt(index))
			send(index)
		}
	}()
	receive(count, func(index int) { m.sample(time.Since(dueAt(index))) })
	outcome := m.finish(int64(count))
	mustHold(j, int64(count+j.Partitions))
	return outcome
}

// time.Sleep can be a millisecond late, which is more than the latency that is being measured.
func sleepUntil(deadline time.Time) {
	for wait := time.Until(deadline); wait > 0; wait = time.Until(deadline) {
		interval := syscall.NsecToTimespec(wait.Nanoseconds())
		// A signal may end the sleep early; the loop then sleeps the rest.
		_ = syscall.Nanosleep(&interval, nil)
	}
}
