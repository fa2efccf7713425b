package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type isolation = int8

const (
	readUncommitted isolation = 0
	readCommitted   isolation = 1
)

// A topic and its brokers, as they were at the start. A leader that moves later fails the run.
type topic struct {
	job  job
	name string
	id   [16]byte
	// By partition.
	leaders      []string
	leaderEpochs []int32
	// Where each partition ended when the job began.
	firstEnds []int64
	// By address, for requests that are no part of the load.
	controls map[string]*connection
}

// The partitions that one broker leads.
type share struct {
	leader     string
	partitions []int32
}

// Waits until every partition's leader serves it: Kafka creates a topic before its brokers do.
func openTopic(j job, name string) *topic {
	t := &topic{job: j, name: name, controls: map[string]*connection{}}
	persist("Metadata", t.findLeaders)
	t.firstEnds = t.ends(readUncommitted)
	return t
}

func (t *topic) control(address string) *connection {
	if t.controls[address] == nil {
		t.controls[address] = dial(t.job, address)
	}
	return t.controls[address]
}

func (t *topic) findLeaders() (errorCode int16) {
	request := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &t.name}}}
	reply := ask[*kmsg.MetadataResponse](t.control(t.job.Broker), request, 13)
	addresses := map[int32]string{}
	for _, broker := range reply.Brokers {
		addresses[broker.NodeID] = fmt.Sprintf("%s:%d", broker.Host, broker.Port)
	}
	found := reply.Topics[0]
	t.id, errorCode = found.TopicID, found.ErrorCode
	t.leaders, t.leaderEpochs = make([]string, len(found.Partitions)), make([]int32, len(found.Partitions))
	for _, partition := range found.Partitions {
		t.leaders[partition.Partition] = addresses[partition.Leader]
		t.leaderEpochs[partition.Partition] = partition.LeaderEpoch
		if addresses[partition.Leader] == "" {
			errorCode = kerr.LeaderNotAvailable.Code
		}
	}
	return errorCode
}

func (t *topic) partitions() []int32 {
	all := make([]int32, len(t.leaders))
	for index := range all {
		all[index] = int32(index)
	}
	return all
}

func (t *topic) byLeader(partitions []int32) (shares []share) {
	led := map[string][]int32{}
	for _, partition := range partitions {
		led[t.leaders[partition]] = append(led[t.leaders[partition]], partition)
	}
	for _, leader := range slices.Sorted(maps.Keys(led)) {
		shares = append(shares, share{leader, led[leader]})
	}
	return shares
}

// One of `count` parts that are as equal as can be.
func partOf(partitions []int32, index, count int) []int32 {
	return partitions[index*len(partitions)/count : (index+1)*len(partitions)/count]
}

func (t *topic) ends(level isolation) []int64 {
	const latest = -1
	ends := make([]int64, len(t.leaders))
	for _, share := range t.byLeader(t.partitions()) {
		asked := kmsg.ListOffsetsRequestTopic{Topic: t.name}
		for _, partition := range share.partitions {
			asked.Partitions = append(asked.Partitions, kmsg.ListOffsetsRequestTopicPartition{
				Partition: partition, CurrentLeaderEpoch: t.leaderEpochs[partition], Timestamp: latest,
			})
		}
		request := &kmsg.ListOffsetsRequest{
			ReplicaID: -1, IsolationLevel: level, TimeoutMillis: 30_000, Topics: []kmsg.ListOffsetsRequestTopic{asked},
		}
		persist("ListOffsets", func() (errorCode int16) {
			for _, found := range ask[*kmsg.ListOffsetsResponse](t.control(share.leader), request, 10).Topics[0].Partitions {
				ends[found.Partition], errorCode = found.Offset, cmp.Or(errorCode, found.ErrorCode)
			}
			return errorCode
		})
	}
	return ends
}

const (
	groupKey       = 0
	transactionKey = 1
)

// A connection of its own, as clients have.
func (t *topic) dialCoordinator(keyType int8, key string) *connection {
	var found kmsg.FindCoordinatorResponseCoordinator
	persist("FindCoordinator", func() int16 {
		request := &kmsg.FindCoordinatorRequest{CoordinatorType: keyType, CoordinatorKeys: []string{key}}
		found = ask[*kmsg.FindCoordinatorResponse](t.control(t.job.Broker), request, 6).Coordinators[0]
		return found.ErrorCode
	})
	return dial(t.job, fmt.Sprintf("%s:%d", found.Host, found.Port))
}
