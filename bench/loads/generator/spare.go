package main

import (
	"fmt"
	"io"
	"os"
	"syscall"
)

const (
	// More than a run writes.
	maxSpareBytes = 4 << 30
	// The smallest free block that Linux reports to a hypervisor.
	keptPageStride = 2 << 20
)

// A virtual machine hands large blocks of free memory back to its host within seconds, and the next write to such a page
// costs several times as much. That would make a run's figures depend on the pages that it happens to get. So this touches
// memory and frees all but a page in every block: the rest stays backed, and the page cache takes it first.
// It prints a line when it is ready, and ends with its input.
func keepSparePages() {
	var system syscall.Sysinfo_t
	must(syscall.Sysinfo(&system))
	size := int(min(maxSpareBytes, system.Freeram*uint64(system.Unit)/2)) / keptPageStride * keptPageStride
	const flags = syscall.MAP_PRIVATE | syscall.MAP_ANONYMOUS | syscall.MAP_POPULATE
	memory, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, flags)
	must(err)
	for at := 0; at < size; at += keptPageStride {
		must(syscall.Madvise(memory[at+os.Getpagesize():at+keptPageStride], syscall.MADV_DONTNEED))
	}
	fmt.Println("ready")
	_, err = io.Copy(io.Discard, os.Stdin)
	must(err)
}
