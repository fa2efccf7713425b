// Runs the commands of transactions/commands.ts on franz-go.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

type object = map[string]any

// The arguments of all commands together.
type request struct {
	Command, Topic, Isolation, TransactionalID string
	Session, Reader, TimeoutMs                 int
	IsImpatient                                bool
	Source                                     *source
	Records                                    []struct {
		Partition int32
		Key       string
		Value     *string
	}
}

var (
	ctx        = context.Background()
	output     = json.NewEncoder(os.Stdout)
	outputLock sync.Mutex
	sessions   = map[int]*session{}
)

func main() {
	for input := json.NewDecoder(os.Stdin); input.More(); {
		var args request
		must(input.Decode(&args))
		if result, err := run(args); err == nil {
			say(object{"result": result})
		} else {
			say(object{"error": err.Error()})
		}
	}
}

func run(args request) (any, error) {
	s := sessions[args.Session]
	switch args.Command {
	case "watch":
		watch(args)
	case "open":
		sessions[args.Session] = open(args)
	case "init":
		_, _, err := s.client.ProducerID(ctx)
		return nil, err
	case "take":
		return s.take(), nil
	case "begin":
		return nil, s.client.BeginTransaction()
	case "send":
		return nil, s.send(args)
	case "sendOffsets":
		// This client sends them as a part of its commit.
	case "commit":
		return s.end(kgo.TryCommit)
	case "abort":
		return s.end(kgo.TryAbort)
	case "close":
		delete(sessions, args.Session)
		s.client.Close()
	default:
		return nil, fmt.Errorf("no such command: %s", args.Command)
	}
	return nil, nil
}

func commonOptions(args request) []kgo.Opt {
	options := []kgo.Opt{
		kgo.SeedBrokers(strings.Split(os.Args[1], ",")...),
		kgo.WithLogger(kgo.BasicLogger(os.Stderr, kgo.LogLevelWarn, nil)),
	}
	if !args.IsImpatient {
		return options
	}
	return append(options,
		kgo.RequestTimeoutOverhead(time.Second),
		kgo.ProduceRequestTimeout(time.Second),
		kgo.FetchMaxWait(500*time.Millisecond),
		kgo.MetadataMinAge(100*time.Millisecond),
		kgo.MetadataMaxAge(time.Second),
		kgo.RetryBackoffFn(func(int) time.Duration { return 100 * time.Millisecond }),
	)
}

func watch(args request) {
	options := append(commonOptions(args), kgo.ConsumeTopics(args.Topic))
	if args.Isolation == "read_committed" {
		options = append(options, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	}
	client, err := kgo.NewClient(options...)
	must(err)
	go func() {
		for {
			for _, record := range client.PollFetches(ctx).Records() {
				say(object{"event": "record", "reader": args.Reader, "record": fieldsOf(record)})
			}
		}
	}()
}

func fieldsOf(record *kgo.Record) object {
	fields := object{"partition": record.Partition, "offset": record.Offset, "key": string(record.Key), "value": nil}
	if record.Value != nil {
		fields["value"] = string(record.Value)
	}
	return fields
}

func say(line object) {
	outputLock.Lock()
	defer outputLock.Unlock()
	must(output.Encode(line))
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
