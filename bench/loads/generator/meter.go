package main

import (
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
	"unsafe"
)

// Latencies count only after this, when the connections and the brokers' threads are in their stride.
const leadIn = 100 * time.Millisecond

// The same fields as `LoadResult` in ../load-client.ts.
type result struct {
	Records             int64   `json:"records"`
	AcknowledgedRecords int64   `json:"acknowledgedRecords"`
	Seconds             float64 `json:"seconds"`
	ClientCPUSeconds    float64 `json:"clientCpuSeconds"`
	BrokerCPUSeconds    float64 `json:"brokerCpuSeconds"`
	LatencyCount        int     `json:"latencyCount"`
	P50Ms               float64 `json:"p50Ms"`
	P99Ms               float64 `json:"p99Ms"`
}

// Times one run, without what sets it up and what checks it. Only a paced run has latencies.
type meter struct {
	job                                job
	started                            time.Time
	clientCPUAtStart, brokerCPUAtStart time.Duration
	lock                               sync.Mutex
	latencies                          []time.Duration
}

func (m *meter) start() {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.clientCPUAtStart, m.brokerCPUAtStart = cpuTimeOf(os.Getpid()), cpuTimeOf(m.job.BrokerPids...)
	m.started = time.Now()
}

// From when it was due, not from when it was sent, so a stall counts against all that it holds up.
func (m *meter) noteDone(due time.Time) {
	if !m.job.isPaced() {
		return
	}
	latency := time.Since(due)
	m.lock.Lock()
	defer m.lock.Unlock()
	if !m.started.IsZero() && due.Sub(m.started) >= leadIn {
		m.latencies = append(m.latencies, latency)
	}
}

// A paced run that is short of latencies goes on, for up to twice its time.
func (m *meter) isOver(due time.Time) bool {
	elapsed, planned := due.Sub(m.started), m.job.duration()
	if !m.job.isPaced() {
		return elapsed >= planned
	}
	m.lock.Lock()
	defer m.lock.Unlock()
	if len(m.latencies) < m.job.MinLatencyCount {
		planned *= 2
	}
	return elapsed >= leadIn+planned
}

func (m *meter) finish(records int64) result {
	outcome := result{
		Records:          records,
		Seconds:          time.Since(m.started).Seconds(),
		ClientCPUSeconds: (cpuTimeOf(os.Getpid()) - m.clientCPUAtStart).Seconds(),
		BrokerCPUSeconds: (cpuTimeOf(m.job.BrokerPids...) - m.brokerCPUAtStart).Seconds(),
	}
	if m.job.isPaced() {
		m.lock.Lock()
		defer m.lock.Unlock()
		require(len(m.latencies) > 0, "the run was over before it had a latency")
		slices.Sort(m.latencies)
		percentileMs := func(percent int) float64 { return m.latencies[len(m.latencies)*percent/100].Seconds() * 1000 }
		outcome.LatencyCount, outcome.P50Ms, outcome.P99Ms = len(m.latencies), percentileMs(50), percentileMs(99)
	}
	return outcome
}

// From each process's CPU clock, which counts nanoseconds, and counts the threads that have ended too.
func cpuTimeOf(pids ...int) (total time.Duration) {
	for _, pid := range pids {
		// What clock_getcpuclockid gives on Linux.
		clock := ^pid<<3 | 2
		var used syscall.Timespec
		_, _, errno := syscall.Syscall(syscall.SYS_CLOCK_GETTIME, uintptr(clock), uintptr(unsafe.Pointer(&used)), 0)
		require(errno == 0, "the CPU clock of process %d: %v", pid, errno)
		total += time.Duration(used.Nano())
	}
	return total
}
