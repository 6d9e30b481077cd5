package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"poolkeeper.dev/poolkeeper/internal/gather"
	"poolkeeper.dev/poolkeeper/internal/plan"
	"poolkeeper.dev/poolkeeper/internal/workload"
)

// named picks the Nodes with the given names.
func named(names []string, nodes gather.Nodes) []workload.Node {
	var found []workload.Node
	for _, id := range slices.Sorted(maps.Keys(nodes.ByID)) {
		if slices.Contains(names, nodes.ByID[id].Name) {
			found = append(found, nodes.ByID[id])
		}
	}
	return found
}

func uncordon(ctx context.Context, names []string, nodes gather.Nodes) error {
	for _, node := range named(names, nodes) {
		if err := nodes.Client.Uncordon(ctx, node); err != nil {
			return fmt.Errorf("uncordoning %s: %w", node.Name, err)
		}
	}
	return nil
}

// drain cordons every node before it evicts from any, so that no pod moves to the next one. Evictions take time,
// so it checks again between nodes. The failure is the workload cluster's, and the error that of the check.
func drain(ctx context.Context, e plan.Drain, nodes gather.Nodes, check func() error) (failure, err error) {
	going := named(e.Nodes, nodes)
	for _, node := range going {
		if failure = nodes.Client.Cordon(ctx, node, e.Roll.Name); failure != nil {
			return fmt.Errorf("cordoning %s: %w", node.Name, failure), nil
		}
	}
	for _, node := range going {
		if err := check(); err != nil {
			return failure, err
		}
		refusal := nodes.Client.Evict(ctx, node, gather.RulesOf(e.Roll))
		if _, lost := errors.AsType[*workload.AccessError](refusal); lost {
			return refusal, nil
		}
		failure = errors.Join(failure, refusal)
	}
	return failure, nil
}
