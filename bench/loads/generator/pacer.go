package main

import (
	"os"
	"syscall"
	"time"
	"unsafe"
)

// An open-loop schedule: when a request is due depends on the records before it, and never on a reply.
// At a rate of 0, every request is due at once.
type pacer struct {
	start            time.Time
	recordsPerSecond float64
	// Shifts the schedule, so that clients take turns.
	leadingRecords float64
	// A timerfd. time.Sleep can be a millisecond late, and nanosleep would keep the thread from the replies.
	timer   *os.File
	timerFd uintptr
}

func newPacer(start time.Time, recordsPerSecond, leadingRecords float64) *pacer {
	p := &pacer{start: start, recordsPerSecond: recordsPerSecond, leadingRecords: leadingRecords}
	if recordsPerSecond > 0 {
		const monotonicClock = 1
		fd, _, errno := syscall.Syscall(syscall.SYS_TIMERFD_CREATE, monotonicClock, syscall.O_NONBLOCK, 0)
		require(errno == 0, "timerfd_create: %v", errno)
		p.timer, p.timerFd = os.NewFile(fd, "timer"), fd
	}
	return p
}

func (p *pacer) dueAfter(records int64) time.Time {
	if p.timer == nil {
		return time.Now()
	}
	return p.start.Add(time.Duration((p.leadingRecords + float64(records)) / p.recordsPerSecond * float64(time.Second)))
}

func (p *pacer) sleepUntil(due time.Time) {
	wait := time.Until(due)
	if wait <= 0 {
		return
	}
	setting := struct{ interval, first syscall.Timespec }{first: syscall.NsecToTimespec(wait.Nanoseconds())}
	_, _, errno := syscall.RawSyscall6(syscall.SYS_TIMERFD_SETTIME, p.timerFd, 0, uintptr(unsafe.Pointer(&setting)), 0, 0, 0)
	require(errno == 0, "timerfd_settime: %v", errno)
	var expirations [8]byte
	_, err := p.timer.Read(expirations[:])
	must(err)
}
