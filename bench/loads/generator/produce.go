package main

import (
	"sync"
	"time"
)

// Latency ends with a request's acknowledgement.
func produce(j job) result {
	m := &meter{job: j}
	w := newWriters(openTopic(j, j.Topic))
	w.onReply = m.noteDone
	w.prime()
	m.start()
	outcome := m.finish(w.write(m.started, j.RecordsPerSecond, m.isOver))
	outcome.AcknowledgedRecords = w.verify()
	return outcome
}

// Groups read what is being written. The run lasts until all have all of it, and latency ends when a group has a batch.
func deliver(j job) result {
	m, t := &meter{job: j}, openTopic(j, j.Topic)
	w := newWriters(t)
	var onBatch func(batchName)
	if j.isPaced() {
		var dueTimes sync.Map
		w.onSend = func(batch batchName, due time.Time) { dueTimes.Store(batch, due) }
		onBatch = func(batch batchName) {
			due, wasSent := dueTimes.Load(batch)
			require(wasSent, "a group got a batch that nobody sent")
			m.noteDone(due.(time.Time))
		}
	}
	groups := make([]*group, j.Groups)
	for index := range groups {
		groups[index] = joinGroup(t, index)
	}
	awaitGroups := func() {
		for _, g := range groups {
			g.awaitReading(w.expectedEnds())
		}
	}
	w.prime()
	for _, g := range groups {
		g.start(onBatch)
	}
	awaitGroups()

	m.start()
	written := w.write(m.started, j.RecordsPerSecond, m.isOver)
	awaitGroups()
	outcome := m.finish(written)

	outcome.AcknowledgedRecords = w.verify()
	for _, g := range groups {
		g.leave()
		read := recordsReadBy(g.fetchers)
		require(read == outcome.AcknowledgedRecords, "%d records were acknowledged, but %s read %d", outcome.AcknowledgedRecords, g.name, read)
	}
	return outcome
}
