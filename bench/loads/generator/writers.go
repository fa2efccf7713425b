package main

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// What a batch is known by, to its producer and to a consumer.
type batchName struct {
	producerID          int64
	partition, sequence int32
}

// All the producers of one topic, and what they were told.
type writers struct {
	topic     *topic
	pool      batchPool
	producers []*producer
	sentBytes atomic.Int64
	// Either may be nil. They are set before the first send.
	onSend  func(batch batchName, due time.Time)
	onReply func(due time.Time)

	lock sync.Mutex
	// Of each acknowledged batch, by partition.
	baseOffsets [][]int64
}

func newWriters(t *topic) *writers {
	j := t.job
	w := &writers{topic: t, pool: newBatchPool(j), baseOffsets: make([][]int64, len(t.leaders))}
	all := t.byLeader(t.partitions())
	for index := range j.Producers {
		shares := all
		if j.SplitsPartitions {
			shares = []share{ownShare(all, index, j.Producers)}
		}
		w.producers = append(w.producers, newProducer(w, index, shares))
	}
	return w
}

// The leaders get the producers in turn, and each leader's partitions are split among its producers.
func ownShare(all []share, index, producerCount int) share {
	led := all[index%len(all)]
	peerCount := (producerCount - index%len(all) + len(all) - 1) / len(all)
	require(peerCount <= len(led.partitions), "%d producers can't split %d partitions", peerCount, len(led.partitions))
	return share{led.leader, partOf(led.partitions, index/len(all), peerCount)}
}

func (w *writers) prime() {
	inParallel(w.producers, func(_ int, p *producer) { p.prime() })
}

// Sends until `isOver` or until the job's bytes are used up, and waits for the replies. A rate of 0 is full speed.
func (w *writers) write(start time.Time, recordsPerSecond float64, isOver func(due time.Time) bool) int64 {
	var total atomic.Int64
	count := float64(len(w.producers))
	inParallel(w.producers, func(index int, p *producer) {
		pace := newPacer(start, recordsPerSecond/count, float64(p.recordsPerRequest()*index)/count)
		var sent int64
		for w.sentBytes.Load() < w.topic.job.MaxBytes {
			due := pace.dueAfter(sent)
			if isOver(due) {
				break
			}
			pace.sleepUntil(due)
			sent += int64(p.send(due))
		}
		p.flush()
		total.Add(sent)
	})
	return total.Load()
}

func (w *writers) acknowledge(answers []kmsg.ProduceResponseTopicPartition, due time.Time) {
	if w.onReply != nil {
		w.onReply(due)
	}
	w.lock.Lock()
	defer w.lock.Unlock()
	for _, answer := range answers {
		w.baseOffsets[answer.Partition] = append(w.baseOffsets[answer.Partition], answer.BaseOffset)
	}
}

// Where the partitions should end, if there are no markers in them.
func (w *writers) expectedEnds() []int64 {
	ends := slices.Clone(w.topic.firstEnds)
	for partition, offsets := range w.baseOffsets {
		ends[partition] += int64(len(offsets) * w.pool.recordsPerBatch)
	}
	return ends
}

// The acknowledged batches must fill each partition, with no gap and no overlap. Gives the count of their records.
func (w *writers) verify() (acknowledged int64) {
	expected := w.expectedEnds()
	acknowledged = sum(expected) - sum(w.topic.firstEnds)
	if w.topic.job.BatchesPerTransaction > 0 {
		verifyCommitted(w.topic, acknowledged)
		return acknowledged
	}
	for partition, end := range w.topic.ends(readUncommitted) {
		require(end == expected[partition], "partition %d should end at %d, but ends at %d", partition, expected[partition], end)
		next := w.topic.firstEnds[partition]
		slices.Sort(w.baseOffsets[partition])
		for _, offset := range w.baseOffsets[partition] {
			if offset != next {
				fail("partition %d acknowledged a batch at %d where one at %d was due", partition, offset, next)
			}
			next += int64(w.pool.recordsPerBatch)
		}
	}
	return acknowledged
}

func sum(offsets []int64) (total int64) {
	for _, offset := range offsets {
		total += offset
	}
	return total
}

func inParallel[T any](items []T, work func(index int, item T)) {
	var running sync.WaitGroup
	for index, item := range items {
		running.Go(func() { work(index, item) })
	}
	running.Wait()
}
