package controlplane

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	startTimeout = 3 * time.Minute
	stopTimeout  = 15 * time.Second
	logTailLines = 5
)

// Process is a child process that logs to a file.
type Process struct {
	Log    string
	cmd    *exec.Cmd
	exited chan struct{}
}

// StartProcess starts cmd, and returns once ready says yes.
func StartProcess(ctx context.Context, cmd *exec.Cmd, log string, ready func(context.Context) bool) (*Process, error) {
	file, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // The child has its own descriptor.
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = file, file, childAttributes()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{Log: log, cmd: cmd, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // Err reports the state.
	}()

	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		return ready(ctx), p.Err()
	})
	if err != nil {
		p.Kill()
		return nil, err
	}
	return p, nil
}

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Err is nil while the process runs. Afterwards it quotes the end of the log.
func (p *Process) Err() error {
	select {
	case <-p.exited:
	default:
		return nil
	}
	log, _ := os.ReadFile(p.Log) // Without it there is still the exit status.
	lines := bytes.Split(bytes.TrimSpace(log), []byte("\n"))
	tail := bytes.Join(lines[max(0, len(lines)-logTailLines):], []byte("\n"))
	return fmt.Errorf("the process ended (%s); the end of %s:\n%s", p.cmd.ProcessState, p.Log, tail)
}

// PID returns the id of the process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal to the process.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Stop ends the process, gracefully if it does not take too long.
func (p *Process) Stop() {
	if p.Signal(syscall.SIGTERM) == nil {
		select {
		case <-p.exited:
		case <-time.After(stopTimeout):
		}
	}
	p.Kill()
}

// Kill ends the process at once.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.exited
}
