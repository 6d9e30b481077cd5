package testenv

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Command is a program to run in isolation. Of the caller's environment it sees
// only PATH and GOCOVERDIR, its home is an empty folder, and the Alibaba SDK's
// metadata look-up is off.
type Command struct {
	Path string
	Args []string
	// Env holds further KEY=value pairs.
	Env   []string
	Stdin string
}

func (c Command) prepare() (cmd *exec.Cmd, home string, err error) {
	if home, err = os.MkdirTemp("", "poolkeeper-home-"); err != nil {
		return nil, "", err
	}
	cmd = exec.Command(c.Path, c.Args...)
	cmd.Stdin = strings.NewReader(c.Stdin)
	cmd.Env = []string{"HOME=" + home, "TMPDIR=" + home, "ALIBABA_CLOUD_ECS_METADATA_DISABLED=true"}
	for _, name := range []string{"PATH", "GOCOVERDIR"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.Env = append(cmd.Env, c.Env...)
	return cmd, home, nil
}

// Output runs the program to its end and returns its standard output. If it
// fails, the error wraps the *exec.ExitError and quotes standard error.
func (c Command) Output() (string, error) {
	cmd, home, err := c.prepare()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(home)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", filepath.Base(c.Path), strings.Join(c.Args, " "), err, strings.TrimSpace(stderr.String()))
	}
	return string(out), err
}

// Start runs the program in the background. The caller must Stop or Kill it.
func (c Command) Start() (*Process, error) {
	cmd, home, err := c.prepare()
	if err != nil {
		return nil, err
	}
	p := &Process{name: filepath.Base(c.Path), cmd: cmd, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.log, &p.log
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(home))
	}
	go func() {
		p.err = errors.Join(cmd.Wait(), os.RemoveAll(home))
		close(p.done)
	}()
	return p, nil
}

// Launch starts cmd/<name> (see Binary), with env added to a Command's environment.
func Launch(name string, env []string, args ...string) (*Process, error) {
	path, err := Binary(name)
	if err != nil {
		return nil, err
	}
	return Command{Path: path, Args: args, Env: env}.Start()
}

// StartBinary is Launch until the test ends. A data race in the program fails the
// test, and a failed test shows the end of the program's log.
func StartBinary(t testing.TB, name string, env []string, args ...string) *Process {
	t.Helper()
	p, err := Launch(name, env, args...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		p.Kill()
		if _, report, found := strings.Cut(p.Logs(), "WARNING: DATA RACE"); found {
			t.Errorf("%s has a data race:%.8000s", name, report)
		}
		if t.Failed() {
			t.Logf("the end of %s's log:\n%s", name, p.Tail())
		}
	})
	return p
}

// Process is a program that runs in the background.
type Process struct {
	name string
	cmd  *exec.Cmd
	log  lockedBuffer
	done chan struct{}
	err  error // set before done is closed
}

// PID is the program's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Logs returns all that the program has printed so far.
func (p *Process) Logs() string { return p.log.String() }

// Tail returns the last lines of Logs.
func (p *Process) Tail() string {
	const keep = 80
	lines := strings.Split(p.Logs(), "\n")
	return strings.Join(lines[max(0, len(lines)-keep):], "\n")
}

// Done is closed when the program has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Stop sends SIGTERM and waits. It returns an error unless the program exits
// with status 0 within Timeout.
func (p *Process) Stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // fails only if it has ended
	select {
	case <-p.done:
		return p.err
	case <-time.After(Timeout):
		p.Kill()
		return fmt.Errorf("%s ignored SIGTERM for %s", p.name, Timeout)
	}
}

// Kill ends the program at once, as a crash would.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // fails only if it has ended
	<-p.done
}

// FreeAddress returns a loopback host:port that nothing listens on.
func FreeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

type lockedBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}
