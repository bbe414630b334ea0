package controlplane

import "syscall"

// childAttributes keep Ctrl-C from reaching the child before its parent has stopped
// it in order, and keep the child from outliving a parent that was killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
