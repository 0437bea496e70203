package main

import "syscall"

// childAttributes keep Ctrl-C from a child, so that the processes stop in order, and kill it
// if this process dies.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
