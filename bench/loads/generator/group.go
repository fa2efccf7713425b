package main

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// As often as Kafka Streams with exactly-once. The consumer's default of 5 s would fall outside a run.
	commitInterval    = 100 * time.Millisecond
	heartbeatInterval = 3 * time.Second
	sessionTimeoutMs  = 45_000
)

// A consumer group of one member, on the classic protocol, which is the default of Java's consumer.
type group struct {
	topic          *topic
	name, memberID string
	generation     int32
	coordinator    *connection
	fetchers       []*fetcher
	leaving, left  chan struct{}
}

// It is positioned where the topic ended when the job began.
func joinGroup(t *topic, index int) *group {
	g := &group{topic: t, name: fmt.Sprintf("load-%d", index), leaving: make(chan struct{}), left: make(chan struct{})}
	g.coordinator = t.dialCoordinator(groupKey, g.name)
	g.join()
	g.fetchers = newFetchers(t, g.sync(), t.firstEnds, readUncommitted)
	return g
}

func (g *group) join() {
	subscription := kmsg.ConsumerMemberMetadata{Topics: []string{g.topic.name}}
	request := &kmsg.JoinGroupRequest{
		Group: g.name, SessionTimeoutMillis: sessionTimeoutMs, RebalanceTimeoutMillis: sessionTimeoutMs, ProtocolType: "consumer",
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: subscription.AppendTo(nil)}},
	}
	persist("JoinGroup", func() int16 {
		reply := ask[*kmsg.JoinGroupResponse](g.coordinator, request, 9)
		if reply.ErrorCode == kerr.MemberIDRequired.Code {
			request.MemberID = reply.MemberID
			reply = ask[*kmsg.JoinGroupResponse](g.coordinator, request, 9)
		}
		g.memberID, g.generation = reply.MemberID, reply.Generation
		return reply.ErrorCode
	})
}

func (g *group) sync() (assigned []int32) {
	assignment := kmsg.ConsumerMemberAssignment{
		Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: g.topic.name, Partitions: g.topic.partitions()}},
	}
	reply := ask[*kmsg.SyncGroupResponse](g.coordinator, &kmsg.SyncGroupRequest{
		Group: g.name, Generation: g.generation, MemberID: g.memberID,
		ProtocolType: kmsg.StringPtr("consumer"), Protocol: kmsg.StringPtr("range"),
		GroupAssignment: []kmsg.SyncGroupRequestGroupAssignment{{MemberID: g.memberID, MemberAssignment: assignment.AppendTo(nil)}},
	}, 5)
	accept("SyncGroup", reply.ErrorCode)
	var given kmsg.ConsumerMemberAssignment
	must(given.ReadFrom(reply.MemberAssignment))
	return given.Topics[0].Partitions
}

// Reads and commits in the background, until it leaves. `onBatch` may be nil.
func (g *group) start(onBatch func(batchName)) {
	for _, f := range g.fetchers {
		f.onBatch = onBatch
		go func() {
			for !f.isClosed.Load() {
				f.fetch()
			}
		}()
	}
	go func() {
		defer close(g.left)
		for commits, heartbeats := time.Tick(commitInterval), time.Tick(heartbeatInterval); ; {
			select {
			case <-commits:
				g.commit()
			case <-heartbeats:
				request := &kmsg.HeartbeatRequest{Group: g.name, Generation: g.generation, MemberID: g.memberID}
				accept("Heartbeat", ask[*kmsg.HeartbeatResponse](g.coordinator, request, 4).ErrorCode)
			case <-g.leaving:
				return
			}
		}
	}()
}

func (g *group) commit() {
	positions := kmsg.OffsetCommitRequestTopic{Topic: g.topic.name}
	for _, f := range g.fetchers {
		for _, c := range f.cursors {
			positions.Partitions = append(positions.Partitions, kmsg.OffsetCommitRequestTopicPartition{
				Partition: c.partition, Offset: c.next.Load(), LeaderEpoch: g.topic.leaderEpochs[c.partition], Metadata: new(string),
			})
		}
	}
	request := &kmsg.OffsetCommitRequest{
		Group: g.name, Generation: g.generation, MemberID: g.memberID, Topics: []kmsg.OffsetCommitRequestTopic{positions},
	}
	for _, answer := range ask[*kmsg.OffsetCommitResponse](g.coordinator, request, 9).Topics[0].Partitions {
		accept("OffsetCommit", answer.ErrorCode)
	}
}

func (g *group) awaitReading(ends []int64) {
	for _, f := range g.fetchers {
		for !f.hasReached(ends) {
			time.Sleep(time.Millisecond)
		}
	}
}

func (g *group) leave() {
	close(g.leaving)
	<-g.left
	g.commit()
	closeAll(g.fetchers)
	request := &kmsg.LeaveGroupRequest{Group: g.name, Members: []kmsg.LeaveGroupRequestMember{{MemberID: g.memberID}}}
	reply := ask[*kmsg.LeaveGroupResponse](g.coordinator, request, 5)
	accept("LeaveGroup", reply.ErrorCode)
	accept("LeaveGroup", reply.Members[0].ErrorCode)
}
