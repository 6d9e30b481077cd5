package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"poolkeeper.dev/poolkeeper/internal/ack"
	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

const (
	pause    = 2 * time.Second
	patience = 10 * time.Minute
)

// trial is one run of the probes, on the one pool that it creates.
type trial struct {
	settings
	client        *ack.Client
	version, name string
	log           io.Writer
	sleep         func(time.Duration)

	// poolID is empty until the pool is known to exist.
	poolID string
}

// unshown is why a probe cannot settle its question, in fixed words.
type unshown string

func (u unshown) Error() string { return string(u) }

const errTaskFailed = unshown("the task failed")

// try creates the pool, runs the probes and deletes the pool, also after a failure or an interrupt.
func (t *trial) try(ctx context.Context) (answers []answer, err error) {
	// A create that was sent is always heard out, since its reply names what to clean up.
	receipt, err := t.client.Write(context.WithoutCancel(ctx), t.createRequest())
	if err != nil && wire.AsError(err).Class != wire.Transient {
		return nil, fmt.Errorf("nothing was created: %w", err)
	}
	t.poolID = receipt.NodePoolID
	defer func() { err = errors.Join(err, t.cleanUp(context.WithoutCancel(ctx))) }()
	if t.poolID == "" {
		return nil, errors.Join(errors.New("ACK did not say whether it created the pool"), err)
	}
	fmt.Fprintf(t.log, "\nCreated %s\n", t.poolID)
	if err := t.finish(ctx, receipt); err != nil {
		return nil, fmt.Errorf("creating the pool: %w", err)
	}
	for i, p := range probes {
		fmt.Fprintf(t.log, "%d/%d %s\n", i+1, len(probes), p.question)
		got, err := t.ask(ctx, p)
		if err != nil {
			return answers, err
		}
		answers = append(answers, got)
	}
	return answers, nil
}

// createRequest has a taint that no pod should tolerate, so that an autoscaler has no reason to use the pool.
func (t *trial) createRequest() wire.Request {
	body := map[string]any{
		"nodepool_info": map[string]any{"name": t.name},
		"scaling_group": map[string]any{
			"desired_size": 0, "instance_types": []string{t.instanceType}, "vswitch_ids": []string{t.vswitch}, "instance_charge_type": "PostPaid",
			"system_disk_category": "cloud_essd", "system_disk_size": 40, "system_disk_performance_level": "PL0",
		},
		"kubernetes_config": map[string]any{"taints": []map[string]string{{"key": t.name, "value": "true", "effect": "NoSchedule"}}},
	}
	return wire.Request{Action: wire.ActionCreatePool, Method: http.MethodPost, Path: []string{"clusters", t.cluster, "nodepools"}, Body: body}
}

// ask runs a probe. Only what makes it unsafe or pointless to go on is an error.
func (t *trial) ask(ctx context.Context, p probe) (answer, error) {
	text, err := p.run(ctx, t)
	got := answer{text: text}
	if reason, ok := errors.AsType[unshown](err); ok {
		got = answer{string(reason), true}
	} else if refused(err) {
		fmt.Fprintln(t.log, "   ", err)
		got = answer{"a call was refused with " + statusAndCode(wire.AsError(err)), true}
	} else if err != nil {
		return got, err
	}
	return got, t.settle(ctx)
}

func refused(err error) bool {
	failure, ok := errors.AsType[*wire.Error](err)
	return ok && !failure.Retriable()
}

// until repeats a check, through passing failures, until it is done.
func (t *trial) until(ctx context.Context, what string, check func() (bool, error)) error {
	var last error
	for waited := time.Duration(0); waited < patience; waited += pause {
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		done, err := check()
		if failure, ok := errors.AsType[*wire.Error](err); done && err == nil || err != nil && (!ok || !failure.Retriable()) {
			return err
		}
		last = err
		t.sleep(pause)
	}
	return errors.Join(fmt.Errorf("gave up after %v of waiting for %s", patience, what), last)
}

func (t *trial) ref() wire.PoolRef { return wire.PoolRef{ClusterID: t.cluster, NodePoolID: t.poolID} }

func (t *trial) request(action, method, body string, rest ...string) wire.Request {
	request := wire.Request{Action: action, Method: method, Path: append([]string{"clusters", t.cluster, "nodepools", t.poolID}, rest...)}
	if body != "" {
		request.Body = json.RawMessage(body)
	}
	return request
}

func (t *trial) modification(body string) wire.Request {
	return t.request(wire.ActionModifyPool, http.MethodPut, body)
}

// start sends a write until ACK accepts or refuses it. Every write here can be repeated.
func (t *trial) start(ctx context.Context, request wire.Request) (receipt wire.Receipt, err error) {
	err = t.until(ctx, "ACK to take "+request.Action, func() (_ bool, err error) {
		receipt, err = t.client.Write(ctx, request)
		return true, err
	})
	return receipt, err
}

// finish waits for a write's task, if it has one, and for the pool to be idle.
func (t *trial) finish(ctx context.Context, receipt wire.Receipt) error {
	err := t.until(ctx, "a task to end", func() (bool, error) {
		running, err := t.running(ctx, receipt)
		return !running, err
	})
	if err != nil {
		return err
	}
	return t.settle(ctx)
}

func (t *trial) running(ctx context.Context, receipt wire.Receipt) (bool, error) {
	if receipt.TaskID == "" {
		return false, nil
	}
	task, err := t.client.Task(ctx, receipt.TaskID)
	if task.Failed() {
		fmt.Fprintln(t.log, "    The task failed:", task.Error.Code, task.Error.Message)
		return false, errTaskFailed
	}
	return !task.Succeeded(), err
}

func (t *trial) settle(ctx context.Context) error {
	return t.until(ctx, "the pool to be active", func() (bool, error) {
		pool, err := t.client.Pool(ctx, t.ref())
		if pool.Status.TotalNodes > 0 {
			return false, errors.New("the pool has nodes, which it never should")
		}
		if strings.Contains(pool.Status.State, "failed") {
			return false, fmt.Errorf("the pool is in the state %q", pool.Status.State)
		}
		return pool.Status.State == "active", err
	})
}

func (t *trial) write(ctx context.Context, request wire.Request) error {
	receipt, err := t.start(ctx, request)
	if err != nil {
		return err
	}
	return t.finish(ctx, receipt)
}

// describe makes a read, through passing failures, and returns the reply undecoded.
func (t *trial) describe(ctx context.Context, what, action string, query url.Values, path ...string) (reply any, err error) {
	err = t.until(ctx, what, func() (_ bool, err error) {
		reply, err = t.client.Describe(ctx, action, query, path...)
		return true, err
	})
	return reply, err
}

// field reads one value of the pool's detail by its dotted path; nil if there is none.
func (t *trial) field(ctx context.Context, path string) (any, error) {
	reply, err := t.describe(ctx, "the pool's detail", "DescribeClusterNodePoolDetail", nil, "clusters", t.cluster, "nodepools", t.poolID)
	return at(reply, path), err
}

func at(document any, path string) any {
	object, _ := document.(map[string]any)
	value, _, _ := unstructured.NestedFieldNoCopy(object, strings.Split(path, ".")...)
	return value
}

// cleanUp deletes the pool without force, so that it can take no instance with it.
func (t *trial) cleanUp(ctx context.Context) error {
	err := t.until(ctx, "the pool to be listed", func() (bool, error) { return t.locate(ctx) })
	if err == nil {
		err = t.until(ctx, "the pool to be deleted", func() (bool, error) {
			pool, err := t.client.Pool(ctx, t.ref())
			if err == nil && pool.Status.State != "deleting" {
				_, err = t.client.Write(ctx, t.request(wire.ActionDeletePool, http.MethodDelete, ""))
			}
			if wire.AsError(err).PoolGone() {
				return true, nil
			}
			return false, err
		})
	}
	if err != nil {
		return fmt.Errorf("the pool %s may be left in the cluster %s; delete it in the console: %w", t.name, t.cluster, err)
	}
	fmt.Fprintf(t.log, "Deleted %s\n\n", t.poolID)
	return nil
}

// locate finds the pool by its random name when the create's reply was lost.
func (t *trial) locate(ctx context.Context) (bool, error) {
	if t.poolID != "" {
		return true, nil
	}
	pools, err := t.client.Pools(ctx, t.cluster)
	if i := slices.IndexFunc(pools, func(pool wire.NodePool) bool { return ptr.Deref(pool.Info.Name, "") == t.name }); i >= 0 {
		t.poolID = pools[i].Info.NodePoolID
	}
	return t.poolID != "", err
}
