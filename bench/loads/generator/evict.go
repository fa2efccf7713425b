package main

import (
	"os"
	"path/filepath"
	"syscall"
	"time"
	"unsafe"
)

// Drops the segments in these folders from the page cache, and fails unless the kernel then has none of their pages.
func evict(folders []string) {
	require(len(folders) > 0, "there are no folders to evict")
	for _, folder := range folders {
		segments, err := filepath.Glob(filepath.Join(folder, "*.log"))
		must(err)
		require(len(segments) > 0, "%s has no segments", folder)
		for _, segment := range segments {
			evictFile(segment)
		}
	}
}

func evictFile(path string) {
	const dontNeed = 4
	file, err := os.Open(path)
	must(err)
	defer file.Close()
	must(file.Sync())
	// Pages that a socket or a read-ahead still holds stay, so it may take a few tries.
	for attempt := 0; cachedPagesOf(file) > 0; attempt++ {
		require(attempt < 100, "%s stays in the page cache. Is the temporary folder on a disk?", path)
		time.Sleep(time.Duration(attempt) * time.Millisecond)
		_, _, errno := syscall.Syscall6(syscall.SYS_FADVISE64, file.Fd(), 0, 0, dontNeed, 0, 0)
		require(errno == 0, "posix_fadvise: %v", errno)
	}
}

func cachedPagesOf(file *os.File) (count int) {
	info, err := file.Stat()
	must(err)
	if info.Size() == 0 {
		return 0
	}
	mapped, err := syscall.Mmap(int(file.Fd()), 0, int(info.Size()), syscall.PROT_READ, syscall.MAP_SHARED)
	must(err)
	defer syscall.Munmap(mapped)
	pages := make([]byte, (len(mapped)-1)/os.Getpagesize()+1)
	_, _, errno := syscall.Syscall(syscall.SYS_MINCORE,
		uintptr(unsafe.Pointer(&mapped[0])), uintptr(len(mapped)), uintptr(unsafe.Pointer(&pages[0])))
	require(errno == 0, "mincore: %v", errno)
	for _, page := range pages {
		count += int(page & 1)
	}
	return count
}
