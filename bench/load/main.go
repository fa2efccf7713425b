// The benchmark's client: franz-go under load. It takes one job as JSON and prints one result as JSON.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// The same fields as `Job` in bench/load-client.ts.
type job struct {
	Action, Broker, Topic, Codec                                    string
	Partitions, Replicas, RecordBytes, BatchBytes, RecordsPerSecond int
	Seconds                                                         float64
	MaxBytes, ExpectedRecords                                       int64
}

func (j job) duration() time.Duration { return time.Duration(j.Seconds * float64(time.Second)) }

var ctx = context.Background()

func main() {
	var j job
	must(json.Unmarshal([]byte(os.Args[1]), &j))
	time.AfterFunc(j.duration()+2*time.Minute, func() { must(fmt.Errorf("%s did not end in time", j.Action)) })
	// The client shares the cores with the broker, so it trades memory for fewer collections.
	debug.SetGCPercent(400)

	actions := map[string]func(job) result{
		"create":  createTopic,
		"delete":  deleteTopic,
		"produce": produce,
		"consume": consume,
		"latency": latency,
	}
	must(json.NewEncoder(os.Stdout).Encode(actions[j.Action](j)))
}

func createTopic(j job) result {
	_, err := kadm.NewClient(newClient(j)).CreateTopic(ctx, int32(j.Partitions), int16(j.Replicas), nil, j.Topic)
	must(err)
	// Kafka answers before it leads the new partitions, and a run must not start with a back-off.
	for {
		if _, err := storedRecords(j); err == nil {
			return result{}
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func deleteTopic(j job) result {
	_, err := kadm.NewClient(newClient(j)).DeleteTopic(ctx, j.Topic)
	must(err)
	return result{}
}

// The end offset of each partition.
func storedRecords(j job) (counts []int64, err error) {
	admin := kadm.NewClient(newClient(j))
	defer admin.Close()
	ends, err := admin.ListEndOffsets(ctx, j.Topic)
	if err != nil {
		return nil, err
	}
	for partition := range int32(j.Partitions) {
		end, found := ends.Lookup(j.Topic, partition)
		if !found || end.Err != nil {
			return nil, fmt.Errorf("no end offset for partition %d: %v", partition, end.Err)
		}
		counts = append(counts, end.Offset)
	}
	return counts, nil
}

func mustHold(j job, records int64) []int64 {
	counts, err := storedRecords(j)
	must(err)
	var total int64
	for _, count := range counts {
		total += count
	}
	if total != records {
		must(fmt.Errorf("%d records were acknowledged, but the topic holds %d", records, total))
	}
	return counts
}

func newClient(j job, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(j.Broker))...)
	must(err)
	return client
}

func must(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
