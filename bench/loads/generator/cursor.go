package main

import "sync/atomic"

// One batch in so many has its checksum verified.
const checksumInterval = 32

// A consumer's position in one partition. It reads the headers of batches, and no records.
type cursor struct {
	partition int32
	next      atomic.Int64
	// What the fetch session has as its position.
	asked      int64
	batchCount int
	producers  map[int64]producerPosition
}

type producerPosition struct {
	epoch        uint16
	nextSequence int32
}

func newCursor(partition int32, offset int64) *cursor {
	c := &cursor{partition: partition, producers: map[int64]producerPosition{}}
	c.seek(offset)
	return c
}

// To an offset before which none of the later producers has written.
func (c *cursor) seek(offset int64) {
	c.next.Store(offset)
	c.asked = -1
	clear(c.producers)
}

// Gives the count of records, markers left out. A fetch may end in part of a batch, which the next one repeats.
func (c *cursor) walk(batches []byte, onBatch func(batchName)) (records int64) {
	next := c.next.Load()
	for len(batches) >= batchHeaderBytes {
		size := leaderEpochAt + int(wire.Uint32(batches[lengthAt:]))
		if size > len(batches) {
			break
		}
		batch := batches[:size]
		batches = batches[size:]
		if offset := int64(wire.Uint64(batch)); offset != next {
			fail("partition %d: expected offset %d, got %d", c.partition, next, offset)
		}
		if c.batchCount%checksumInterval == 0 && checksumOf(batch) != wire.Uint32(batch[crcAt:]) {
			fail("partition %d: the batch at %d fails its checksum", c.partition, next)
		}
		c.batchCount++
		next += int64(wire.Uint32(batch[lastOffsetDeltaAt:])) + 1
		if wire.Uint16(batch[attributesAt:])&controlFlag != 0 {
			continue
		}
		count := int32(wire.Uint32(batch[recordCountAt:]))
		name := c.follow(batch, count)
		records += int64(count)
		if onBatch != nil {
			onBatch(name)
		}
	}
	c.next.Store(next)
	return records
}

// Each epoch of a producer counts its records from 0.
func (c *cursor) follow(batch []byte, count int32) batchName {
	name := batchName{int64(wire.Uint64(batch[producerIDAt:])), c.partition, int32(wire.Uint32(batch[sequenceAt:]))}
	position, epoch := c.producers[name.producerID], wire.Uint16(batch[producerEpochAt:])
	if epoch > position.epoch {
		position = producerPosition{epoch: epoch}
	}
	if position != (producerPosition{epoch, name.sequence}) {
		fail("partition %d: producer %d was at %+v, and went on with epoch %d and sequence %d",
			c.partition, name.producerID, position, epoch, name.sequence)
	}
	c.producers[name.producerID] = producerPosition{epoch, name.sequence + count}
	return name
}
