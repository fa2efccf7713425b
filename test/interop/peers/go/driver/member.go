package main

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// One consumer, polling on a goroutine of its own and printing what it sees.
type member struct {
	id      int
	client  *kgo.Client
	cancel  context.CancelFunc
	stopped chan struct{}
}

func subscribe(args request) *member {
	polling, cancel := context.WithCancel(ctx)
	m := &member{id: args.Consumer, cancel: cancel, stopped: make(chan struct{})}
	reporter := func(event string) func(context.Context, *kgo.Client, map[string][]int32) {
		return func(_ context.Context, _ *kgo.Client, moved map[string][]int32) {
			m.emit(event, "partitions", append([]int32{}, moved[args.Topic]...))
		}
	}
	options := []kgo.Opt{
		kgo.ConsumerGroup(args.Group),
		kgo.OnPartitionsAssigned(reporter("assigned")),
		kgo.OnPartitionsLost(reporter("revoked")),
		// A callback takes the place of the client's own, which commits.
		kgo.OnPartitionsRevoked(func(ctx context.Context, client *kgo.Client, moved map[string][]int32) {
			if err := client.CommitUncommittedOffsets(ctx); err != nil {
				m.emit("error", "error", err.Error())
			}
			reporter("revoked")(ctx, client, moved)
		}),
	}
	if args.Pattern == "" {
		options = append(options, kgo.ConsumeTopics(args.Topic))
	} else {
		options = append(options, kgo.ConsumeRegex(), kgo.ConsumeTopics("^"+args.Pattern+"$"), kgo.MetadataMinAge(100*time.Millisecond))
	}
	if args.Rebalancing == "by the broker" {
		options = append(options, kgo.ServerSideBalancer())
	}
	if args.Rebalancing == "eager" || args.Assignor == "range" {
		options = append(options, kgo.Balancers(kgo.RangeBalancer()))
	}
	if args.InstanceID != "" {
		options = append(options, kgo.InstanceID(args.InstanceID))
	}
	if args.IsImpatient {
		options = append(options, impatience()...)
		options = append(options,
			kgo.HeartbeatInterval(500*time.Millisecond),
			kgo.SessionTimeout(6*time.Second),
			kgo.RebalanceTimeout(10*time.Second),
			kgo.AutoCommitInterval(200*time.Millisecond),
			kgo.FetchMaxWait(500*time.Millisecond),
		)
	}
	m.client = newClient(options...)
	go m.poll(polling)
	return m
}

func (m *member) poll(polling context.Context) {
	defer close(m.stopped)
	for polling.Err() == nil {
		fetches := m.client.PollFetches(polling)
		fetches.EachRecord(m.emitRecord)
		if err := fetches.Err(); err != nil && polling.Err() == nil {
			m.emit("error", "error", err.Error())
		}
	}
}

func (m *member) close() error {
	m.cancel()
	<-m.stopped
	defer m.client.Close()
	return m.client.CommitUncommittedOffsets(ctx)
}

func (m *member) emitRecord(record *kgo.Record) {
	headers := [][2]any{}
	for _, header := range record.Headers {
		headers = append(headers, [2]any{header.Key, text(header.Value)})
	}
	m.emit("record", "record", object{
		"partition": record.Partition,
		"offset":    record.Offset,
		"key":       text(record.Key),
		"value":     text(record.Value),
		"headers":   headers,
	})
}

func (m *member) emit(event, field string, value any) {
	say(object{"consumer": m.id, "event": event, field: value})
}

func text(bytes []byte) any {
	if bytes == nil {
		return nil
	}
	return string(bytes)
}
