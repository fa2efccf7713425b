package main

import (
	"sync/atomic"
	"time"
)

const (
	// Whole fetches of 1 MiB a partition would be too few for a p99.
	pacedFetchBytes = 256 << 10
	// Beside a catch-up, each in a request of its own.
	liveRecordsPerSecond = 500
)

// Reads a stored topic again and again, until the time is up. Latency ends when a fetch has been read.
func consume(j job) result {
	t, fetchers := openStored(j)
	for _, f := range fetchers {
		if j.isPaced() {
			f.partitionMaxBytes = pacedFetchBytes
		}
		// Opens the session.
		f.fetch()
	}
	m := &meter{job: j}
	m.start()
	outcome := m.finish(read(m, fetchers, func(f *fetcher, due time.Time) bool {
		m.noteDone(due)
		for _, c := range f.cursors {
			if c.next.Load() == t.firstEnds[c.partition] {
				c.seek(0)
			}
		}
		return true
	}))
	closeAll(fetchers)
	return outcome
}

// Reads a stored topic once, from the disk, while another topic takes writes. The latency is that of those writes.
func catchUp(j job) result {
	t, fetchers := openStored(j)
	m, live := &meter{job: j}, j
	live.RecordsPerBatch, live.BatchesPerRequest = 1, 1
	w := newWriters(openTopic(live, j.LiveTopic))
	w.onReply = m.noteDone
	w.prime()
	evict(j.EvictedFolders)

	var hasRead atomic.Bool
	written := make(chan int64)
	m.start()
	go func() {
		written <- w.write(m.started, liveRecordsPerSecond, func(time.Time) bool { return hasRead.Load() })
	}()
	records := read(m, fetchers, func(f *fetcher, _ time.Time) bool { return !f.hasReached(t.firstEnds) })
	hasRead.Store(true)
	<-written
	outcome := m.finish(records)
	outcome.AcknowledgedRecords = w.verify()
	closeAll(fetchers)
	return outcome
}

// The consumers split the partitions, and start at the beginning.
func openStored(j job) (t *topic, fetchers []*fetcher) {
	t = openTopic(j, j.Topic)
	stored := sum(t.firstEnds)
	require(stored == j.StoredRecords, "%d records were acknowledged, but the topic holds %d", j.StoredRecords, stored)
	starts := make([]int64, len(t.leaders))
	for index := range j.Consumers {
		fetchers = append(fetchers, newFetchers(t, partOf(t.partitions(), index, j.Consumers), starts, readUncommitted)...)
	}
	return t, fetchers
}

// Each fetcher goes on until the time is up, or until `goesOn` says no after a fetch. Gives the count of records.
func read(m *meter, fetchers []*fetcher, goesOn func(f *fetcher, due time.Time) bool) int64 {
	before := recordsReadBy(fetchers)
	inParallel(fetchers, func(index int, f *fetcher) {
		rate := m.job.RecordsPerSecond * float64(len(f.cursors)) / float64(len(f.topic.leaders))
		recordsPerFetch := len(f.cursors) * int(f.partitionMaxBytes) / m.job.RecordBytes
		pace := newPacer(m.started, rate, float64(recordsPerFetch*index/len(fetchers)))
		var records int64
		for due := pace.dueAfter(0); !m.isOver(due); due = pace.dueAfter(records) {
			pace.sleepUntil(due)
			records += f.fetch()
			if !goesOn(f, due) {
				return
			}
		}
	})
	return recordsReadBy(fetchers) - before
}
