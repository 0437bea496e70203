// Package chaos tests Thresh as real processes on loopback, under faults. It has only tests,
// which run on Linux. Those that take minutes need -long, as `make chaos` gives.
package chaos
