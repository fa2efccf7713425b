package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Under `transaction.version` 2: a leader adds its partitions to the transaction itself, and each commit gives a new epoch.
type transaction struct {
	id          string
	coordinator *connection
	batchCount  int
}

func (p *producer) becomeTransactional(index int) {
	request := &kmsg.ApiVersionsRequest{ClientSoftwareName: clientID, ClientSoftwareVersion: "1"}
	var level int16
	for _, feature := range ask[*kmsg.ApiVersionsResponse](p.links[0].connection, request, 4).FinalizedFeatures {
		if feature.Name == "transaction.version" {
			level = feature.MaxVersionLevel
		}
	}
	require(level == 2, "the broker has finalized transaction.version %d, and only 2 is spoken here", level)
	id := fmt.Sprintf("load-%d", index)
	p.transaction = &transaction{id: id, coordinator: p.writers.topic.dialCoordinator(transactionKey, id)}
	p.getID(p.transaction.coordinator, &id)
}

func (p *producer) commit() {
	request := &kmsg.EndTxnRequest{TransactionalID: p.transaction.id, ProducerID: p.id, ProducerEpoch: p.epoch, Commit: true}
	persist("EndTxn", func() int16 {
		reply := ask[*kmsg.EndTxnResponse](p.transaction.coordinator, request, 5)
		p.id, p.epoch = reply.ProducerID, reply.ProducerEpoch
		return reply.ErrorCode
	})
	p.transaction.batchCount = 0
	for _, l := range p.links {
		clear(l.sequences)
	}
}

// Once the last markers are in, a read_committed consumer must get every record that was acknowledged.
func verifyCommitted(t *topic, acknowledged int64) {
	for !slices.Equal(t.ends(readUncommitted), t.ends(readCommitted)) {
		time.Sleep(retryBackoff)
	}
	ends := t.ends(readCommitted)
	fetchers := newFetchers(t, t.partitions(), t.firstEnds, readCommitted)
	inParallel(fetchers, func(_ int, f *fetcher) {
		for !f.hasReached(ends) {
			f.fetch()
		}
	})
	closeAll(fetchers)
	read := recordsReadBy(fetchers)
	require(read == acknowledged, "%d records were committed, but read_committed gave %d", acknowledged, read)
}
