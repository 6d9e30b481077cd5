package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"k8s.io/client-go/rest"

	"poolkeeper.dev/poolkeeper/internal/testenv"
)

// scrapeInterval is the chart's.
const scrapeInterval = 30 * time.Second

// Series of the manager's metrics, and of the API server's.
var (
	passes     = regexp.MustCompile(`^controller_runtime_reconcile_total\{`)
	backlog    = regexp.MustCompile(`^(workqueue_depth|controller_runtime_active_workers)\{`)
	kubeWrites = regexp.MustCompile(`^apiserver_request_total\{.*(group="ack\.poolkeeper\.dev"|resource="(events|secrets)").*verb="(POST|PUT|PATCH|APPLY|DELETE)"`)
)

// manager is the process under test, which is scraped as Prometheus would.
type manager struct {
	*testenv.Process
	proc    procfs.Proc
	metrics string
}

func (s *site) startManager(ctx context.Context, poll time.Duration, died context.CancelCauseFunc) (*manager, error) {
	address, err := testenv.FreeAddress()
	if err != nil {
		return nil, err
	}
	process, err := testenv.Launch("manager", nil, append([]string{
		"--kubeconfig=" + s.env.Kubeconfig, "--ack-endpoint=" + s.endpoint, "--poll-interval=" + poll.String(), fmt.Sprint("--ack-qps=", s.qps),
		"--metrics-bind-address=" + address, "--health-probe-bind-address=0",
	}, s.managerArgs...)...)
	if err != nil {
		return nil, err
	}
	m := &manager{Process: process, metrics: "http://" + address + "/metrics"}
	if m.proc, err = procfs.NewProc(process.PID()); err != nil {
		process.Kill()
		return nil, fmt.Errorf("the benchmark needs Linux's /proc: %w", err)
	}
	go func() {
		for ticks := time.Tick(scrapeInterval); ; {
			select {
			case <-ticks:
				_, _ = sums(ctx, http.DefaultClient, m.metrics) // only its cost matters
			case <-process.Done():
				died(fmt.Errorf("the manager ended:\n%s", process.Tail()))
				return
			}
		}
	}()
	return m, nil
}

// usage is a process's CPU time, its resident memory now and at its highest, and how much of its executable is resident.
type usage struct {
	cpu                         time.Duration
	nowMiB, peakMiB, programMiB float64
}

func (m *manager) usage() (usage, error) {
	stat, err := m.proc.Stat()
	if err != nil {
		return usage{}, err
	}
	status, err := m.proc.NewStatus()
	return usage{time.Duration(stat.CPUTime() * float64(time.Second)), mebibytes(status.VmRSS), mebibytes(status.VmHWM), mebibytes(status.RssFile)}, err
}

func mebibytes[N int64 | uint64](bytes N) float64 { return float64(bytes) / (1 << 20) }

// awaitIdle waits until the manager has made a number of passes, and has twice running had none due or under way.
func (m *manager) awaitIdle(ctx context.Context, leastPasses int) error {
	for calm := 0; calm < 2; {
		if err := sleep(ctx, time.Second); err != nil {
			return err
		}
		calm++
		if totals, err := sums(ctx, http.DefaultClient, m.metrics, passes, backlog); err != nil || totals[0] < float64(leastPasses) || totals[1] > 0 {
			calm = 0 // an error means that it does not listen yet
		}
	}
	return nil
}

// writes counts the writes that ACK and the API server have received, refused and idle ones included.
func (s *site) writes(ctx context.Context) (int, error) {
	admin, err := rest.HTTPClientFor(s.env.Config)
	if err != nil {
		return 0, err
	}
	totals, err := sums(ctx, admin, strings.TrimSuffix(s.env.Config.Host, "/")+"/metrics", kubeWrites)
	if err != nil {
		return 0, err
	}
	if totals[0] == 0 {
		return 0, fmt.Errorf("the API server has no metric like %s", kubeWrites)
	}
	return int(totals[0]) + len(s.sim.Writes()), nil
}

// sums scrapes an endpoint, and adds up the series that each pattern matches.
func sums(ctx context.Context, client *http.Client, url string, patterns ...*regexp.Regexp) ([]float64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", url, response.Status)
	}
	totals, lines := make([]float64, len(patterns)), bufio.NewScanner(response.Body)
	for lines.Scan() {
		for i, pattern := range patterns {
			if line := lines.Text(); pattern.MatchString(line) {
				value, err := strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64)
				if err != nil {
					return nil, err
				}
				totals[i] += value
			}
		}
	}
	return totals, lines.Err()
}
