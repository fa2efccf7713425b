package main

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	payloadPoolBytes = 4 << 20
	chunkBytes       = 256 << 10
	minWindowBytes   = 4 << 20
)

// Hands out pieces of a fixed text of JSON events, in which names repeat and ids don't.
type payloads struct {
	text []byte
	next int
}

func newPayloads() *payloads {
	random := rand.New(rand.NewPCG(1, 2))
	actions := []string{"viewed", "added-to-basket", "ordered", "paid", "shipped", "returned"}
	var text []byte
	for len(text) < payloadPoolBytes {
		text = fmt.Appendf(text, `{"id":"%016x","customer":%d,"action":"%s","cents":%d,"currency":"EUR"}`,
			random.Uint64(), random.IntN(1e6), actions[random.IntN(len(actions))], random.IntN(1e5))
	}
	return &payloads{text: text}
}

func (p *payloads) take(bytes int) []byte {
	if p.next+bytes > len(p.text) {
		p.next = 0
	}
	p.next += bytes
	return p.text[p.next-bytes : p.next]
}

// Idempotent and with acks=all, which are franz-go's defaults.
func newProducer(j job, options ...kgo.Opt) *kgo.Client {
	codec := map[string]kgo.CompressionCodec{"plain": kgo.NoCompression(), "lz4": kgo.Lz4Compression()}[j.Codec]
	return newClient(j, append(options,
		kgo.DefaultProduceTopic(j.Topic),
		kgo.ProducerBatchCompression(codec),
		kgo.ProducerBatchMaxBytes(int32(j.BatchBytes)),
	)...)
}

// Records that are sent together, and used again once all are acknowledged.
type chunk struct {
	records []kgo.Record
	pending sync.WaitGroup
}

// Sends as fast as the broker acknowledges, until the time or the bytes are used up.
func produce(j job) result {
	windowBytes := max(minWindowBytes, 4*j.BatchBytes*j.Partitions)
	chunks := make([]chunk, windowBytes/chunkBytes)
	for i := range chunks {
		chunks[i].records = make([]kgo.Record, chunkBytes/j.RecordBytes)
	}
	m := &meter{timed: kmsg.Produce}
	client := newProducer(j, kgo.WithHooks(m), kgo.ProducerLinger(5*time.Millisecond), kgo.MaxBufferedRecords(windowBytes))
	values := newPayloads()
	// Connects, and gets a producer id, before the clock starts.
	must(client.ProduceSync(ctx, kgo.SliceRecord(values.take(j.RecordBytes))).FirstErr())

	var sent int64
	m.start()
	for turn := 0; time.Since(m.started) < j.duration() && sent*int64(j.RecordBytes) < j.MaxBytes; turn++ {
		c := &chunks[turn%len(chunks)]
		c.pending.Wait()
		c.pending.Add(len(c.records))
		acknowledge := func(_ *kgo.Record, err error) {
			must(err)
			c.pending.Done()
		}
		now := time.Now()
		for i := range c.records {
			c.records[i] = kgo.Record{Value: values.take(j.RecordBytes), Timestamp: now}
			client.Produce(ctx, &c.records[i], acknowledge)
		}
		sent += int64(len(c.records))
	}
	must(client.Flush(ctx))
	outcome := m.finish(sent)
	mustHold(j, sent+1)
	return outcome
}
