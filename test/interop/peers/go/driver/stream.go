package main

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Gives up on a silent broker soon, and soon looks for another.
func impatience() []kgo.Opt {
	return []kgo.Opt{
		kgo.RequestTimeoutOverhead(time.Second),
		kgo.MetadataMinAge(100 * time.Millisecond),
		kgo.MetadataMaxAge(time.Second),
		kgo.RetryBackoffFn(func(int) time.Duration { return 100 * time.Millisecond }),
	}
}

// Sends on a goroutine of its own and prints the fate of each record. The result stops it.
func startStream(args request) func() (int, error) {
	client := newClient(append(impatience(),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.ProduceRequestTimeout(time.Second),
		kgo.MaxBufferedRecords(1_000_000),
		kgo.StopProducerOnDataLossDetected(),
	)...)
	stopping, roundCount := make(chan struct{}), make(chan int)
	go func() {
		for round := 0; ; round++ {
			select {
			case <-stopping:
				roundCount <- round
				return
			case <-time.After(time.Duration(args.IntervalMs) * time.Millisecond):
			}
			key := fmt.Appendf(nil, "%s %d", args.Name, round)
			for partition := range args.Partitions {
				record := &kgo.Record{Topic: args.Topic, Partition: partition, Key: key, Value: []byte(args.Value)}
				client.Produce(ctx, record, reportDelivery)
			}
		}
	}()
	return func() (int, error) {
		close(stopping)
		count := <-roundCount
		defer client.Close()
		return count, client.Flush(ctx)
	}
}

func reportDelivery(record *kgo.Record, err error) {
	delivery := object{"event": "delivery", "key": string(record.Key), "partition": record.Partition, "offset": record.Offset}
	if err != nil {
		delivery["error"] = err.Error()
	}
	say(delivery)
}
