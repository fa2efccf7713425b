// Runs the commands of clients/commands.ts on franz-go.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

type object = map[string]any

type message struct {
	Key, Value *string
	Headers    [][2]*string
}

// The arguments of all commands together.
type request struct {
	Command, Topic, Codec, Group, Rebalancing, InstanceID, Name, Value string
	Pattern, Assignor                                                  string
	Partition, Partitions                                              int32
	IsImpatient                                                        bool
	Consumer, IntervalMs                                               int
	Offset, Timestamp                                                  int64
	Messages                                                           []message
	Configs                                                            map[string]*string
	Settings                                                           map[string]string
}

var (
	ctx        = context.Background()
	output     = json.NewEncoder(os.Stdout)
	outputLock sync.Mutex
	producers  = map[string]*kgo.Client{}
	members    = map[int]*member{}
	stopStream func() (int, error)
	codecs     = map[string]kgo.CompressionCodec{
		"none":   kgo.NoCompression(),
		"gzip":   kgo.GzipCompression(),
		"snappy": kgo.SnappyCompression(),
		"lz4":    kgo.Lz4Compression(),
		"zstd":   kgo.ZstdCompression(),
	}
)

func main() {
	for input := json.NewDecoder(os.Stdin); input.More(); {
		var args request
		must(input.Decode(&args))
		result, err := run(args)
		if err == nil {
			say(object{"result": result})
			continue
		}
		refusal := kerr.UnknownServerError
		errors.As(err, &refusal)
		say(object{"error": err.Error(), "code": refusal.Code})
	}
}

func run(args request) (any, error) {
	switch args.Command {
	case "connectWith":
		connection = optionsOf(args.Settings)
		return nil, nil
	case "produce":
		return produce(args)
	case "startStream":
		stopStream = startStream(args)
		return nil, nil
	case "stopStream":
		return stopStream()
	case "subscribe":
		members[args.Consumer] = subscribe(args)
		return nil, nil
	case "closeConsumer":
		defer delete(members, args.Consumer)
		return nil, members[args.Consumer].close()
	case "forgetTopic":
		for _, producer := range producers {
			producer.PurgeTopicsFromClient(args.Topic)
		}
		for _, member := range members {
			member.client.PurgeTopicsFromClient(args.Topic)
			member.client.AddConsumeTopics(args.Topic)
		}
		return nil, nil
	default:
		return administer(args)
	}
}

func produce(args request) ([]int64, error) {
	if producers[args.Codec] == nil {
		options := []kgo.Opt{kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.AllowAutoTopicCreation()}
		if args.Codec != "" {
			options = append(options, kgo.ProducerBatchCompression(codecs[args.Codec]))
		}
		producers[args.Codec] = newClient(options...)
	}
	var records []*kgo.Record
	for _, each := range args.Messages {
		record := &kgo.Record{Topic: args.Topic, Partition: args.Partition, Key: bytes(each.Key), Value: bytes(each.Value)}
		for _, header := range each.Headers {
			record.Headers = append(record.Headers, kgo.RecordHeader{Key: *header[0], Value: bytes(header[1])})
		}
		records = append(records, record)
	}
	err := producers[args.Codec].ProduceSync(ctx, records...).FirstErr()
	var offsets []int64
	for _, record := range records {
		offsets = append(offsets, record.Offset)
	}
	return offsets, err
}

func newClient(options ...kgo.Opt) *kgo.Client {
	logger := kgo.BasicLogger(os.Stderr, kgo.LogLevelInfo, nil)
	client, err := kgo.NewClient(append(append(options, connection...), kgo.WithLogger(logger))...)
	must(err)
	return client
}

func say(line object) {
	outputLock.Lock()
	defer outputLock.Unlock()
	must(output.Encode(line))
}

func bytes(text *string) []byte {
	if text == nil {
		return nil
	}
	return []byte(*text)
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
