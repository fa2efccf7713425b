package main

import (
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	fetchVersion = 18
	// These three are the defaults of Java's consumer.
	fetchWaitMs         = 500
	fetchBytes          = 50 << 20
	partitionFetchBytes = 1 << 20
)

// A consumer's connection to one leader, with a fetch session and one fetch in flight.
type fetcher struct {
	*connection
	topic             *topic
	leader            string
	level             isolation
	cursors           []*cursor
	partitionMaxBytes int32
	sessionEpoch      int32
	// May be nil.
	onBatch func(batchName)
	// These are read or set from outside.
	sessionID atomic.Int32
	records   atomic.Int64
	isClosed  atomic.Bool
}

// Those of one consumer. `starts` has an offset for each partition of the topic.
func newFetchers(t *topic, partitions []int32, starts []int64, level isolation) (fetchers []*fetcher) {
	for _, share := range t.byLeader(partitions) {
		f := &fetcher{
			connection: dial(t.job, share.leader), topic: t, leader: share.leader, level: level,
			partitionMaxBytes: partitionFetchBytes,
		}
		for _, partition := range share.partitions {
			f.cursors = append(f.cursors, newCursor(partition, starts[partition]))
		}
		fetchers = append(fetchers, f)
	}
	return fetchers
}

// Names only the partitions whose position the session doesn't know.
func (f *fetcher) nextRequest() *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = fetchWaitMs, 1, fetchBytes
	request.IsolationLevel, request.SessionID, request.SessionEpoch = f.level, f.sessionID.Load(), f.sessionEpoch
	moved := kmsg.FetchRequestTopic{TopicID: f.topic.id}
	for _, c := range f.cursors {
		if next := c.next.Load(); next != c.asked {
			c.asked = next
			asked := kmsg.NewFetchRequestTopicPartition()
			asked.Partition, asked.CurrentLeaderEpoch = c.partition, f.topic.leaderEpochs[c.partition]
			asked.FetchOffset, asked.PartitionMaxBytes = next, f.partitionMaxBytes
			moved.Partitions = append(moved.Partitions, asked)
		}
	}
	if len(moved.Partitions) > 0 {
		request.Topics = []kmsg.FetchRequestTopic{moved}
	}
	return request
}

func (f *fetcher) fetch() (records int64) {
	reply := ask[*kmsg.FetchResponse](f.connection, f.nextRequest(), fetchVersion)
	if f.isClosed.Load() {
		return 0
	}
	accept("Fetch", reply.ErrorCode)
	require(reply.SessionID != 0, "the broker gave no fetch session")
	f.sessionID.Store(reply.SessionID)
	f.sessionEpoch++
	for _, fetchedTopic := range reply.Topics {
		for _, fetched := range fetchedTopic.Partitions {
			accept("Fetch", fetched.ErrorCode)
			require(len(fetched.AbortedTransactions) == 0, "a transaction was aborted")
			records += f.cursorOf(fetched.Partition).walk(fetched.RecordBatches, f.onBatch)
		}
	}
	f.records.Add(records)
	return records
}

func (f *fetcher) cursorOf(partition int32) *cursor {
	for _, c := range f.cursors {
		if c.partition == partition {
			return c
		}
	}
	fail("a fetch gave partition %d, which it didn't ask for", partition)
	return nil
}

func (f *fetcher) hasReached(ends []int64) bool {
	for _, c := range f.cursors {
		if c.next.Load() < ends[c.partition] {
			return false
		}
	}
	return true
}

// Ends the sessions, of which a broker keeps only so many. It uses other connections, since a fetch may be waiting.
func closeAll(fetchers []*fetcher) {
	for _, f := range fetchers {
		f.isClosed.Store(true)
		request := kmsg.NewPtrFetchRequest()
		request.SessionID, request.SessionEpoch = f.sessionID.Load(), -1
		accept("Fetch", ask[*kmsg.FetchResponse](f.topic.control(f.leader), request, fetchVersion).ErrorCode)
	}
}

func recordsReadBy(fetchers []*fetcher) (total int64) {
	for _, f := range fetchers {
		total += f.records.Load()
	}
	return total
}
