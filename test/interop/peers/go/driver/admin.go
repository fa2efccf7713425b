package main

import (
	"cmp"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
)

func administer(args request) (any, error) {
	// A new client each time, since one keeps metadata for some seconds.
	admin := kadm.NewClient(newClient())
	defer admin.Close()
	topic, group := args.Topic, args.Group
	offsets := kadm.Offsets{}
	offsets.AddOffset(topic, 0, args.Offset, -1)

	switch args.Command {
	case "listBrokers":
		brokers, err := admin.ListBrokers(ctx)
		addresses := []string{}
		for _, broker := range brokers {
			addresses = append(addresses, fmt.Sprintf("%s:%d", broker.Host, broker.Port))
		}
		return addresses, err
	case "listTopics":
		topics, err := admin.ListTopics(ctx)
		return topics.Names(), err
	case "countPartitions":
		topics, err := admin.ListTopics(ctx, topic)
		return len(topics[topic].Partitions), cmp.Or(err, topics.Error())
	case "offsetAt":
		listed, err := listOffsets(admin, topic, args.Timestamp)
		return listed[topic][0].Offset, cmp.Or(err, listed.Error())
	case "createTopic":
		_, err := admin.CreateTopic(ctx, args.Partitions, -1, args.Configs, topic)
		return nil, err
	case "growTopic":
		replies, err := admin.UpdatePartitions(ctx, int(args.Partitions), topic)
		return nil, cmp.Or(err, replies.Error())
	case "deleteTopic":
		_, err := admin.DeleteTopic(ctx, topic)
		return nil, err
	case "deleteRecords":
		replies, err := admin.DeleteRecords(ctx, offsets)
		return nil, cmp.Or(err, replies.Error())
	case "getTopicConfig":
		resources, err := admin.DescribeTopicConfigs(ctx, topic)
		return configValue(resources, args.Name), err
	case "setTopicConfig":
		replies, err := admin.AlterTopicConfigs(ctx, []kadm.AlterConfig{{Name: args.Name, Value: &args.Value}}, topic)
		if err != nil {
			return nil, err
		}
		return nil, replies[0].Err
	case "getBrokerConfig":
		resources, err := admin.DescribeBrokerConfigs(ctx, 1)
		return configValue(resources, args.Name), err
	case "listGroups":
		groups, err := admin.ListGroups(ctx)
		return groups.Groups(), err
	case "describeGroup":
		groups, err := admin.DescribeGroups(ctx, group)
		return object{"state": groups[group].State, "assignments": assignments(groups[group])}, cmp.Or(err, groups.Error())
	case "getGroupOffset":
		committed, err := admin.FetchOffsets(ctx, group)
		return committed[topic][0].At, cmp.Or(err, committed.Error())
	case "setGroupOffset":
		return nil, admin.CommitAllOffsets(ctx, group, offsets)
	case "deleteGroup":
		_, err := admin.DeleteGroup(ctx, group)
		return nil, err
	}
	return nil, fmt.Errorf("no such command: %s", args.Command)
}

func listOffsets(admin *kadm.Client, topic string, timestamp int64) (kadm.ListedOffsets, error) {
	switch timestamp {
	case -2:
		return admin.ListStartOffsets(ctx, topic)
	case -1:
		return admin.ListEndOffsets(ctx, topic)
	}
	return admin.ListOffsetsAfterMilli(ctx, timestamp, topic)
}

func configValue(resources kadm.ResourceConfigs, name string) *string {
	for _, resource := range resources {
		for _, config := range resource.Configs {
			if config.Key == name {
				return config.Value
			}
		}
	}
	return nil
}

func assignments(group kadm.DescribedGroup) [][]int32 {
	all := [][]int32{}
	for _, member := range group.Members {
		owned := []int32{}
		if assigned, ok := member.Assigned.AsConsumer(); ok {
			for _, topic := range assigned.Topics {
				owned = append(owned, topic.Partitions...)
			}
		}
		all = append(all, owned)
	}
	return all
}
