// The benchmark's load generator. It speaks the protocol itself, in the versions of Java's 4.2 client, and does next to
// nothing for each record, so that the broker is what is measured. It takes one job as JSON and prints one result as JSON.
// A record that is refused, lost, repeated or out of order ends it with an error.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

// The same fields as `Job` in ../load-client.ts, which explains them.
type job struct {
	Action, Broker, TrustedCertificate, Topic, LiveTopic, Codec string
	BrokerPids                                                  []int
	EvictedFolders                                              []string
	Producers, Consumers, Groups                                int
	RecordBytes, BatchBytes, RecordsPerBatch                    int
	BatchesPerRequest, BatchesPerTransaction, MinLatencyCount   int
	SplitsPartitions                                            bool
	Seconds, RecordsPerSecond                                   float64
	MaxBytes, StoredRecords                                     int64
}

func (j job) duration() time.Duration { return time.Duration(j.Seconds * float64(time.Second)) }

func (j job) isPaced() bool { return j.RecordsPerSecond > 0 }

var actions = map[string]func(job) result{
	"produce":  produce,
	"deliver":  deliver,
	"consume":  consume,
	"catch-up": catchUp,
}

func main() {
	var j job
	require(len(os.Args) == 2, "give one job, as JSON")
	if os.Args[1] == "keep-spare-pages" {
		keepSparePages()
		return
	}
	must(json.Unmarshal([]byte(os.Args[1]), &j))
	require(actions[j.Action] != nil, "there is no action %q", j.Action)
	time.AfterFunc(2*j.duration()+2*time.Minute, func() { fail("%s did not end in time", j.Action) })
	// Threads that look for work would spin on the cores that the broker needs.
	runtime.GOMAXPROCS(max(1, runtime.NumCPU()/2))
	// A collection would count as the broker's latency.
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(1 << 30)
	if !j.isPaced() {
		// Here it is touching fresh memory that would cost more.
		debug.SetGCPercent(400)
	}
	must(json.NewEncoder(os.Stdout).Encode(actions[j.Action](j)))
}

func fail(format string, values ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", values...)
	os.Exit(1)
}

// Its arguments are allocated even when it holds, so what runs for each batch calls `fail` instead.
func require(holds bool, format string, values ...any) {
	if !holds {
		fail(format, values...)
	}
}

func must(err error) {
	if err != nil {
		fail("%v", err)
	}
}
