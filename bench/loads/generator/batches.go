package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Positions in a record batch.
const (
	lengthAt          = 8
	leaderEpochAt     = 12
	magicAt           = 16
	crcAt             = 17
	attributesAt      = 21
	lastOffsetDeltaAt = 23
	firstTimestampAt  = 27
	maxTimestampAt    = 35
	producerIDAt      = 43
	producerEpochAt   = 51
	sequenceAt        = 53
	recordCountAt     = 57
	batchHeaderBytes  = 61
)

const (
	transactionalFlag = 0x10
	controlFlag       = 0x20
	poolBytes         = 512 << 10
	minPoolBatches    = 8
)

var (
	wire       = binary.BigEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Different batches, ready but for their producer, sequence, time and checksum. All have as many records.
type batchPool struct {
	batches         [][]byte
	recordsPerBatch int
}

func newBatchPool(j job) batchPool {
	maker := newBatchMaker(j)
	pool := batchPool{recordsPerBatch: j.RecordsPerBatch}
	if pool.recordsPerBatch == 0 {
		pool.recordsPerBatch = maker.recordsThatFit(j.BatchBytes)
	}
	for size := 0; size < poolBytes || len(pool.batches) < minPoolBatches; {
		batch := maker.batchOf(pool.recordsPerBatch)
		pool.batches, size = append(pool.batches, batch), size+len(batch)
	}
	return pool
}

func stamp(batch []byte, producerID int64, epoch int16, sequence int32, nowMs int64) {
	wire.PutUint64(batch[firstTimestampAt:], uint64(nowMs))
	wire.PutUint64(batch[maxTimestampAt:], uint64(nowMs))
	wire.PutUint64(batch[producerIDAt:], uint64(producerID))
	wire.PutUint16(batch[producerEpochAt:], uint16(epoch))
	wire.PutUint32(batch[sequenceAt:], uint32(sequence))
	wire.PutUint32(batch[crcAt:], checksumOf(batch))
}

func checksumOf(batch []byte) uint32 { return crc32.Checksum(batch[attributesAt:], castagnoli) }

type batchMaker struct {
	recordBytes int
	attributes  uint16
	compress    func([]byte) []byte
	random      *rand.Rand
	text        []byte
}

func newBatchMaker(j job) *batchMaker {
	// The seed is fixed, so every broker gets the same bytes.
	m := &batchMaker{recordBytes: j.RecordBytes, random: rand.New(rand.NewPCG(1, 2))}
	switch j.Codec {
	case "plain":
		m.compress = func(records []byte) []byte { return records }
	case "lz4":
		m.attributes, m.compress = 3, javaLz4()
	case "zstd":
		m.attributes, m.compress = 4, javaZstd()
	default:
		fail("there is no codec %q", j.Codec)
	}
	if j.BatchesPerTransaction > 0 {
		m.attributes |= transactionalFlag
	}
	return m
}

// As in Java's producer, the limit is on a batch's size after compression, and that is estimated.
func (m *batchMaker) recordsThatFit(batchBytes int) int {
	count := max(1, batchBytes/m.recordBytes)
	for range 2 {
		count = max(1, count*(batchBytes-batchHeaderBytes)/(len(m.batchOf(count))-batchHeaderBytes))
	}
	return count
}

// Its records have no keys and no headers.
func (m *batchMaker) batchOf(count int) []byte {
	var records, record []byte
	for index := range count {
		const attributes, timestampDelta, noKey, headerCount = 0, 0, -1, 0
		record = binary.AppendVarint(append(record[:0], attributes, timestampDelta), int64(index))
		record = binary.AppendVarint(binary.AppendVarint(record, noKey), int64(m.recordBytes))
		record = append(append(record, m.nextValue()...), headerCount)
		records = append(binary.AppendVarint(records, int64(len(record))), record...)
	}
	batch := append(make([]byte, batchHeaderBytes), m.compress(records)...)
	wire.PutUint32(batch[lengthAt:], uint32(len(batch)-leaderEpochAt))
	wire.PutUint32(batch[leaderEpochAt:], ^uint32(0))
	batch[magicAt] = 2
	wire.PutUint16(batch[attributesAt:], m.attributes)
	wire.PutUint32(batch[lastOffsetDeltaAt:], uint32(count-1))
	wire.PutUint32(batch[recordCountAt:], uint32(count))
	return batch
}

var eventNames = []string{"viewed", "added-to-basket", "ordered", "paid", "shipped", "returned"}

// The next piece of a text of JSON events, in which names repeat and ids don't.
func (m *batchMaker) nextValue() []byte {
	for len(m.text) < m.recordBytes {
		m.text = fmt.Appendf(m.text, `{"id":"%016x","customer":%d,"action":"%s","cents":%d,"currency":"EUR"}`,
			m.random.Uint64(), m.random.IntN(1e6), eventNames[m.random.IntN(len(eventNames))], m.random.IntN(1e5))
	}
	value := m.text[:m.recordBytes]
	m.text = m.text[m.recordBytes:]
	return value
}

// Independent blocks of 64 KiB, with no checksum of the content.
func javaLz4() func([]byte) []byte {
	writer := lz4.NewWriter(nil)
	must(writer.Apply(lz4.BlockSizeOption(lz4.Block64Kb), lz4.ChecksumOption(false)))
	return func(records []byte) []byte {
		var frame bytes.Buffer
		writer.Reset(&frame)
		_, err := writer.Write(records)
		must(err)
		must(writer.Close())
		return frame.Bytes()
	}
}

// A stream with a window of 2 MiB, and with neither a checksum nor the content's size.
func javaZstd() func([]byte) []byte {
	writer, err := zstd.NewWriter(nil, zstd.WithWindowSize(2<<20), zstd.WithEncoderCRC(false), zstd.WithEncoderConcurrency(1))
	must(err)
	return func(records []byte) []byte {
		var frame bytes.Buffer
		writer.Reset(&frame)
		_, err := writer.Write(records)
		must(err)
		// Or the writer would know the size when it writes the header.
		must(writer.Flush())
		must(writer.Close())
		return frame.Bytes()
	}
}
