package main

import (
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// cpuOf returns the processor time that a running process has used.
func cpuOf(pid int) time.Duration {
	var used unix.Timespec
	check(unix.ClockGettime(int32(^pid<<3|2), &used)) // the clock that clock_getcpuclockid gives
	return time.Duration(used.Nano())
}

// cpuOfCommands returns the processor time of the children that have ended.
func cpuOfCommands() time.Duration {
	var usage unix.Rusage
	check(unix.Getrusage(unix.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// memoryOf returns a process's resident bytes, now and at their peak.
func memoryOf(pid int) (now, peak float64) {
	status := must(must(procfs.NewProc(pid)).NewStatus())
	return float64(status.VmRSS), float64(status.VmHWM)
}

func processorName() string {
	return must(must(procfs.NewDefaultFS()).CPUInfo())[0].ModelName
}
