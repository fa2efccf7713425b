package main

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

type source struct {
	Group, Topic, Protocol string
	MaxRecords             int
}

// A transactional client. With a source it also consumes in a group.
type session struct {
	client *kgo.Client
	source *source
	group  *kgo.GroupTransactSession
}

func open(args request) *session {
	options := append(commonOptions(args),
		kgo.TransactionalID(args.TransactionalID),
		kgo.TransactionTimeout(time.Duration(args.TimeoutMs)*time.Millisecond),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
	)
	if args.Source == nil {
		client, err := kgo.NewClient(options...)
		must(err)
		return &session{client: client}
	}
	options = append(options,
		kgo.ConsumerGroup(args.Source.Group),
		kgo.ConsumeTopics(args.Source.Topic),
		kgo.Balancers(kgo.RangeBalancer()),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.FetchMaxPartitionBytes(4096),
	)
	if args.Source.Protocol == "consumer" {
		options = append(options, kgo.ServerSideBalancer())
	}
	if args.IsImpatient {
		options = append(options,
			kgo.HeartbeatInterval(500*time.Millisecond),
			kgo.SessionTimeout(6*time.Second),
			kgo.RebalanceTimeout(10*time.Second),
		)
	}
	group, err := kgo.NewGroupTransactSession(options...)
	must(err)
	return &session{client: group.Client(), source: args.Source, group: group}
}

func (s *session) take() []object {
	polling, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	taken := []object{}
	for _, record := range s.group.PollRecords(polling, s.source.MaxRecords).Records() {
		taken = append(taken, fieldsOf(record))
	}
	return taken
}

func (s *session) send(args request) error {
	var records []*kgo.Record
	for _, each := range args.Records {
		record := &kgo.Record{Topic: args.Topic, Partition: each.Partition, Key: []byte(each.Key)}
		if each.Value != nil {
			record.Value = []byte(*each.Value)
		}
		records = append(records, record)
	}
	return s.client.ProduceSync(ctx, records...).FirstErr()
}

// Tells whether it committed.
func (s *session) end(wish kgo.TransactionEndTry) (bool, error) {
	if s.group != nil {
		return s.group.End(ctx, wish)
	}
	return bool(wish), s.client.EndTransaction(ctx, wish)
}
