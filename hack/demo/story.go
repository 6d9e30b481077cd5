package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/testenv"
)

const awaitWeb = "wait acknp web --for=condition=Ready --timeout=90s"

type demo struct {
	env *testenv.Env
	// simulator is its URL.
	simulator string
}

// play shows each scene, and checks its outcome in the simulator and the cluster rather than in the operator's own report.
func (d demo) play(ctx context.Context) error {
	if err := testenv.Poll(ctx, func() error { _, err := d.control(ctx, http.MethodGet, "/clock", ""); return err }); err != nil {
		return err
	}

	fmt.Println("\n1. Apply a cluster and its pools")
	if err := d.show(ctx,
		fmt.Sprintf("create secret generic alibaba --from-literal=%s=%s --from-literal=%s=%s",
			v1alpha1.AccessKeyIDKey, acksim.DefaultKeyID, v1alpha1.AccessKeySecretKey, acksim.DefaultKeySecret),
		"apply -k config/samples",
		"wait ackmc,acknp --all --for=condition=Ready --timeout=90s",
		"get ackmc,acknp",
	); err != nil {
		return err
	}
	id, err := d.env.Kubectl("get", "acknp", "web", "--output=jsonpath={.status.nodePoolID}")
	if err != nil {
		return err
	}
	if err := d.expectPool(ctx, id, 3); err != nil {
		return err
	}

	fmt.Println("\n2. Resize a pool")
	if err := d.show(ctx, "scale acknp web --replicas=5", awaitWeb, "get acknp web"); err != nil {
		return err
	}
	if err := d.expectPool(ctx, id, 5); err != nil {
		return err
	}

	fmt.Println("\n3. Someone shrinks it in the console, and the operator undoes that")
	const edit = `{"scaling_group": {"desired_size": 2}}`
	fmt.Printf("\n$ curl -X PATCH %s/_sim/pools/%s -d '%s'\n", d.simulator, id, edit)
	if _, err := d.control(ctx, http.MethodPatch, "/pools/"+id, edit); err != nil {
		return err
	}
	if err := testenv.Poll(ctx, func() error { return d.expectPool(ctx, id, 5) }); err != nil {
		return err
	}
	if err := d.show(ctx, awaitWeb, "events --for=acknp/web", "get acknp web"); err != nil {
		return err
	}

	fmt.Println("\n4. Run a Deployment on the pool, and replace every node under it")
	if err := d.roll(ctx, id); err != nil {
		return err
	}

	if err := d.rollToBadImage(ctx, id); err != nil {
		return err
	}
	fmt.Println("\nChecked in the simulator and the cluster: the pool had 3 Ready nodes, then 5, then 5 again, then 5 new ones.")
	fmt.Println("The bad image replaced none of those, every pod runs on them, and the extra nodes are gone.")
	return nil
}

func (d demo) roll(ctx context.Context, id string) error {
	old, err := d.nodes(ctx, id)
	if err != nil {
		return err
	}
	plugin, err := testenv.Binary("kubectl-poolkeeper")
	if err != nil {
		return err
	}
	if err := d.show(ctx,
		"apply -f hack/demo/shop.yaml",
		"wait deployment shop --for=condition=Available --timeout=90s",
		patchWeb(`{"updatePolicy":{"rollSettings":{"deregistrationDelay":"1s"}}}`),
	); err != nil {
		return err
	}
	for _, command := range []string{"roll web --batch-size-percentage=60", "status"} {
		fmt.Println("\n$ kubectl poolkeeper", command)
		out, err := testenv.Command{Path: plugin, Args: append(strings.Fields(command), "--kubeconfig="+d.env.Kubeconfig)}.Output()
		if fmt.Print(out); err != nil {
			return err
		}
	}
	now, err := d.nodes(ctx, id)
	for _, node := range now {
		if has(old, node.Name) {
			return fmt.Errorf("the roll left the node %s", node.Name)
		}
	}
	return errors.Join(err, d.expectPool(ctx, id, 5), d.expectShopOn(ctx, now))
}

func has(nodes []acksim.Node, name string) bool {
	return slices.ContainsFunc(nodes, func(n acksim.Node) bool { return n.Name == name })
}

func patchWeb(spec string) string { return `patch acknp web --type=merge -p '{"spec":` + spec + `}'` }

// show prints and runs kubectl commands. An argument may be in single quotes, but holds no space.
func (d demo) show(ctx context.Context, commands ...string) error {
	for _, command := range commands {
		if err := ctx.Err(); err != nil {
			return err
		}
		fmt.Println("\n$ kubectl", command)
		out, err := d.env.Kubectl(strings.Fields(strings.ReplaceAll(command, "'", ""))...)
		fmt.Print(out)
		if err != nil {
			return err
		}
	}
	return nil
}

func (d demo) nodes(ctx context.Context, id string) ([]acksim.Node, error) {
	reply, err := d.control(ctx, http.MethodGet, "/pools/"+id, "")
	if err != nil {
		return nil, err
	}
	var pool struct{ Nodes []acksim.Node }
	err = json.Unmarshal(reply, &pool)
	return pool.Nodes, err
}

func (d demo) expectPool(ctx context.Context, id string, want int) error {
	nodes, err := d.nodes(ctx, id)
	if err != nil {
		return err
	}
	ready := 0
	for _, node := range nodes {
		if node.Phase == acksim.NodeReady {
			ready++
		}
	}
	if ready != want || len(nodes) != want {
		return fmt.Errorf("the simulator's pool has %d nodes, %d of them Ready; want %d", len(nodes), ready, want)
	}
	return nil
}

func (d demo) control(ctx context.Context, method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, d.simulator+"/_sim"+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, reply)
	}
	return reply, err
}
