package main

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Reads the whole topic, again and again until the time is up. Every pass must find each record once and in order.
func consume(j job) result {
	// One more, with which the producer got ready.
	stored := j.ExpectedRecords + 1
	ends := mustHold(j, stored)
	m := &meter{timed: kmsg.Fetch}
	pools := &recordPools{}
	var consumed int64
	for m.start(); time.Since(m.started) < j.duration(); consumed += stored {
		client := newClient(j, kgo.ConsumeTopics(j.Topic), kgo.WithHooks(m), kgo.WithPools(pools))
		readTo(ends, client, j.RecordBytes)
		// Closing waits for the broker to end the fetch session, which is no part of the reading.
		go client.Close()
	}
	return m.finish(consumed)
}

func readTo(ends []int64, client *kgo.Client, recordBytes int) {
	for next := make([]int64, len(ends)); !slices.Equal(next, ends); {
		fetches := client.PollFetches(ctx)
		must(fetches.Err())
		fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
			for _, record := range fetched.Records {
				if record.Offset != next[record.Partition] || len(record.Value) != recordBytes {
					must(fmt.Errorf("partition %d: expected offset %d, got offset %d with %d bytes",
						record.Partition, next[record.Partition], record.Offset, len(record.Value)))
				}
				next[record.Partition]++
				record.Recycle()
			}
		})
	}
}

// Spares the client most of its allocations, which would otherwise take more CPU than the broker does.
type recordPools struct {
	records  slicePool[kgo.Record]
	kRecords slicePool[kmsg.Record]
	bytes    slicePool[byte]
}

func (p *recordPools) GetRecords(n int) []kgo.Record   { return p.records.get(n) }
func (p *recordPools) PutRecords(slice []kgo.Record)   { p.records.put(slice) }
func (p *recordPools) GetKRecords(n int) []kmsg.Record { return p.kRecords.get(n) }
func (p *recordPools) PutKRecords(slice []kmsg.Record) { p.kRecords.put(slice) }
func (p *recordPools) PutDecompressBytes(slice []byte) { p.bytes.put(slice) }
func (p *recordPools) GetDecompressBytes(compressed []byte, _ kgo.CompressionCodecType) []byte {
	return p.bytes.get(3 * len(compressed))
}

type slicePool[T any] struct{ pool sync.Pool }

func (p *slicePool[T]) get(n int) []T {
	if slice, ok := p.pool.Get().(*[]T); ok && cap(*slice) >= n {
		return (*slice)[:n]
	}
	return make([]T, n)
}

func (p *slicePool[T]) put(slice []T) { p.pool.Put(&slice) }
