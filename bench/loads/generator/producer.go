package main

import (
	"encoding/binary"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	produceVersion = 13
	// These three are the defaults of Java's producer.
	maxInFlight      = 5
	maxRequestBytes  = 1 << 20
	requestTimeoutMs = 30_000
)

// Idempotent, with acks=all. It sends to its leaders in turn.
type producer struct {
	writers *writers
	id      int64
	epoch   int16
	links   []*link
	// Indexes that only grow, of the next link and of the next batch in the pool.
	nextLink, nextBatch int
	// Nil unless it is transactional.
	transaction *transaction
}

// A producer's connection to one leader.
type link struct {
	*connection
	partitions        []int32
	sequences         []int32
	nextPartition     int
	batchesPerRequest int
	// When each request in flight was due.
	inFlight   chan time.Time
	unanswered sync.WaitGroup
	// The last request added a partition to a transaction.
	wasOpening bool
}

func newProducer(w *writers, index int, shares []share) *producer {
	j := w.topic.job
	p := &producer{writers: w, nextLink: index, nextBatch: index}
	for _, share := range shares {
		l := &link{
			connection:        dial(j, share.leader),
			partitions:        share.partitions,
			sequences:         make([]int32, len(share.partitions)),
			nextPartition:     index % len(share.partitions),
			batchesPerRequest: min(len(share.partitions), max(1, maxRequestBytes/len(w.pool.batches[0]))),
			inFlight:          make(chan time.Time, maxInFlight),
		}
		if j.BatchesPerRequest > 0 {
			l.batchesPerRequest = min(l.batchesPerRequest, j.BatchesPerRequest)
		}
		p.links = append(p.links, l)
	}
	if j.BatchesPerTransaction > 0 {
		p.becomeTransactional(index)
	} else {
		p.getID(p.links[0].connection, nil)
	}
	for _, l := range p.links {
		go p.receiveReplies(l)
	}
	return p
}

func (p *producer) getID(from *connection, transactionalID *string) {
	request := kmsg.NewPtrInitProducerIDRequest()
	request.TransactionalID, request.TransactionTimeoutMillis = transactionalID, 60_000
	persist("InitProducerId", func() int16 {
		reply := ask[*kmsg.InitProducerIDResponse](from, request, 5)
		p.id, p.epoch = reply.ProducerID, reply.ProducerEpoch
		return reply.ErrorCode
	})
}

// Writes to each of its partitions once, so that no run pays for what only a first write needs.
func (p *producer) prime() {
	for _, l := range p.links {
		for sent := 0; sent < len(l.partitions); sent += l.batchesPerRequest {
			p.sendOn(l, time.Time{})
		}
	}
	p.flush()
}

func (p *producer) recordsPerRequest() int {
	return p.links[0].batchesPerRequest * p.writers.pool.recordsPerBatch
}

// Sends one request, once its connection has room for it.
func (p *producer) send(due time.Time) (records int) {
	l := p.links[p.nextLink%len(p.links)]
	p.nextLink++
	p.sendOn(l, due)
	if p.transaction != nil && p.transaction.batchCount >= p.writers.topic.job.BatchesPerTransaction {
		p.flush()
	}
	return l.batchesPerRequest * p.writers.pool.recordsPerBatch
}

func (p *producer) sendOn(l *link, due time.Time) {
	if p.transaction != nil {
		// A request that adds a partition may have to be sent again, so it goes alone.
		isOpening := l.sequences[(l.nextPartition+l.batchesPerRequest-1)%len(l.partitions)] == 0
		if isOpening || l.wasOpening {
			l.unanswered.Wait()
		}
		l.wasOpening = isOpening
		p.transaction.batchCount += l.batchesPerRequest
	}
	l.unanswered.Add(1)
	l.inFlight <- due
	p.buildRequest(l, due)
	p.writers.sentBytes.Add(int64(len(l.request)))
	l.write()
}

// By hand, so that each batch is copied once and stamped where it lies.
func (p *producer) buildRequest(l *link, due time.Time) {
	const noTags, allReplicas, oneTopic = 0, 0xffff, 2
	w, nowMs := p.writers, time.Now().UnixMilli()
	l.sent++
	frame := append(l.request[:0], 0, 0, 0, 0)
	frame = wire.AppendUint16(wire.AppendUint16(frame, uint16(kmsg.Produce)), produceVersion)
	frame = wire.AppendUint32(frame, uint32(l.sent))
	frame = append(append(wire.AppendUint16(frame, uint16(len(clientID))), clientID...), noTags)
	if p.transaction == nil {
		frame = append(frame, 0)
	} else {
		frame = append(appendCompactLength(frame, len(p.transaction.id)), p.transaction.id...)
	}
	frame = wire.AppendUint32(wire.AppendUint16(frame, allReplicas), requestTimeoutMs)
	frame = appendCompactLength(append(append(frame, oneTopic), w.topic.id[:]...), l.batchesPerRequest)
	for range l.batchesPerRequest {
		partition, sequence := l.partitions[l.nextPartition], &l.sequences[l.nextPartition]
		batch := w.pool.batches[p.nextBatch%len(w.pool.batches)]
		frame = append(appendCompactLength(wire.AppendUint32(frame, uint32(partition)), len(batch)), batch...)
		stamp(frame[len(frame)-len(batch):], p.id, p.epoch, *sequence, nowMs)
		frame = append(frame, noTags)
		if w.onSend != nil {
			w.onSend(batchName{p.id, partition, *sequence}, due)
		}
		*sequence += int32(w.pool.recordsPerBatch)
		p.nextBatch++
		l.nextPartition = (l.nextPartition + 1) % len(l.partitions)
	}
	l.request = append(frame, noTags, noTags)
	wire.PutUint32(l.request, uint32(len(l.request)-4))
}

func appendCompactLength(frame []byte, length int) []byte {
	return binary.AppendUvarint(frame, uint64(length+1))
}

func (p *producer) receiveReplies(l *link) {
	reply := &kmsg.ProduceResponse{Version: produceVersion}
	lastOffsets := map[int32]int64{}
	for {
		l.receive(reply)
		if len(reply.Topics) != 1 || len(reply.Topics[0].Partitions) != l.batchesPerRequest {
			fail("a reply to %d batches is %+v", l.batchesPerRequest, reply.Topics)
		}
		answers := reply.Topics[0].Partitions
		if p.transaction != nil && len(l.inFlight) == 1 && mustWaitForMarkers(answers) {
			time.Sleep(retryBackoff)
			l.received--
			l.write()
			continue
		}
		for _, answer := range answers {
			accept("Produce", answer.ErrorCode)
			if last, isKnown := lastOffsets[answer.Partition]; isKnown && answer.BaseOffset <= last {
				fail("partition %d put a batch at %d, and the one before it at %d", answer.Partition, answer.BaseOffset, last)
			}
			lastOffsets[answer.Partition] = answer.BaseOffset
		}
		p.writers.acknowledge(answers, <-l.inFlight)
		l.unanswered.Done()
	}
}

func mustWaitForMarkers(answers []kmsg.ProduceResponseTopicPartition) bool {
	for _, answer := range answers {
		if answer.ErrorCode == kerr.ConcurrentTransactions.Code {
			return true
		}
	}
	return false
}

// Waits for every reply, and commits the transaction if there is one.
func (p *producer) flush() {
	for _, l := range p.links {
		l.unanswered.Wait()
	}
	if p.transaction != nil && p.transaction.batchCount > 0 {
		p.commit()
	}
}
