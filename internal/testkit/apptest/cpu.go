package apptest

import (
	"syscall"
	"time"
)

// CPUTime is the processor time that this process has used, for benchmarks.
func CPUTime() time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // it cannot fail for this process
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}
