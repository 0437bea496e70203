//go:build !linux

package main

import (
	"errors"
	"time"
)

var errNeedsLinux = errors.New("processor time and memory are measured only on Linux")

func cpuOf(int) time.Duration          { panic(failure{errNeedsLinux}) }
func cpuOfCommands() time.Duration     { panic(failure{errNeedsLinux}) }
func memoryOf(int) (now, peak float64) { panic(failure{errNeedsLinux}) }
func processorName() string            { panic(failure{errNeedsLinux}) }
