package main

import (
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type result struct {
	Records    int64   `json:"records"`
	Seconds    float64 `json:"seconds"`
	CPUSeconds float64 `json:"cpuSeconds"`
	P50Ms      float64 `json:"p50Ms"`
	P99Ms      float64 `json:"p99Ms"`
}

// Times one run. As a client's hook, it samples the round trip of each request of the kind `timed`.
type meter struct {
	timed      kmsg.Key
	started    time.Time
	cpuAtStart time.Duration
	lock       sync.Mutex
	samples    []time.Duration
}

func (m *meter) start() {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.samples, m.started, m.cpuAtStart = nil, time.Now(), cpuTime()
}

func (m *meter) OnBrokerE2E(_ kgo.BrokerMetadata, key int16, trip kgo.BrokerE2E) {
	if key == m.timed.Int16() && trip.Err() == nil {
		m.sample(trip.DurationE2E())
	}
}

func (m *meter) sample(duration time.Duration) {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.samples = append(m.samples, duration)
}

func (m *meter) finish(records int64) result {
	elapsed, cpu := time.Since(m.started), cpuTime()-m.cpuAtStart
	m.lock.Lock()
	defer m.lock.Unlock()
	slices.Sort(m.samples)
	percentileMs := func(percent int) float64 { return m.samples[len(m.samples)*percent/100].Seconds() * 1000 }
	return result{records, elapsed.Seconds(), cpu.Seconds(), percentileMs(50), percentileMs(99)}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
