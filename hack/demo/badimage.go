package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/kubectl/pkg/util/podutils"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/acksim"
	"poolkeeper.dev/poolkeeper/internal/roll"
	"poolkeeper.dev/poolkeeper/internal/testenv"
)

const (
	badImage = "m-bad"
	// shopReplicas is the number in shop.yaml.
	shopReplicas = 5
)

func (d demo) rollToBadImage(ctx context.Context, id string) error {
	old, err := d.nodes(ctx, id)
	if err != nil {
		return err
	}
	fmt.Println("\n5. Roll to an image on which the pods crash. The roll stops, and the pods go back to the old nodes")
	const defect = `{"imageID": "` + badImage + `", "crashingPods": {"labels": {"app": "shop"}}}`
	fmt.Printf("\n$ curl %s/_sim/nodeDefects -d '%s'\n", d.simulator, defect)
	if _, err := d.control(ctx, http.MethodPost, "/nodeDefects", defect); err != nil {
		return err
	}
	if err := d.show(ctx,
		patchWeb(`{"updatePolicy":{"roll":"OnChange","rollSettings":{"batchSizePercentage":40,"gracePeriod":"10s"}}}`),
		awaitWeb,
		patchWeb(`{"scalingGroup":{"imageID":"`+badImage+`"}}`),
	); err != nil {
		return err
	}
	if err := d.awaitFailure(ctx); err != nil {
		return err
	}
	// The batch's two new nodes stay for inspection.
	if err := testenv.Poll(ctx, func() error { return d.expectOldNodesServe(ctx, id, old, 2) }); err != nil {
		return err
	}
	if err := d.show(ctx, "get ackroll", "get nodes -l tier=web -o custom-columns=NAME:.metadata.name,IMAGE:.status.nodeInfo.osImage,CORDONED:.spec.unschedulable",
		"get pods -o custom-columns=NAME:.metadata.name,READY:.status.containerStatuses[0].ready,NODE:.spec.nodeName"); err != nil {
		return err
	}

	fmt.Println("\n6. Revert the image, and the extra nodes are given back")
	if err := d.show(ctx, patchWeb(`{"scalingGroup":{"imageID":"`+old[0].ImageID+`"}}`), awaitWeb, "get acknp web"); err != nil {
		return err
	}
	return d.expectOldNodesServe(ctx, id, old, 0)
}

// awaitFailure waits for the roll that the edit starts, which has to fail for the pods' sake.
func (d demo) awaitFailure(ctx context.Context) error {
	var rolls v1alpha1.NodeRollList
	err := testenv.Poll(ctx, func() error {
		err := d.env.Client.List(ctx, &rolls, client.MatchingLabels{v1alpha1.RollTriggerLabel: v1alpha1.TriggerTemplateChange})
		if err == nil && (len(rolls.Items) != 1 || !rolls.Items[0].Status.Phase.Finished()) {
			return errors.New("the edit has not led to one finished roll")
		}
		return err
	})
	if err != nil {
		return err
	}
	ended := rolls.Items[0]
	stalled := meta.FindStatusCondition(ended.Status.Conditions, v1alpha1.ConditionStalled)
	if ended.Status.Phase != v1alpha1.RollFailed || stalled == nil || stalled.Reason != roll.ReasonWorkloadsNotReady {
		return fmt.Errorf("the roll is %s with %+v; want it to fail with %s", ended.Status.Phase, ended.Status.Conditions, roll.ReasonWorkloadsNotReady)
	}
	fmt.Printf("\nThe roll %s failed with %s: %s\n", ended.Name, stalled.Reason, stalled.Message)
	return nil
}

// expectOldNodesServe checks that the pool has all of its old nodes and some extra ones, and that the old ones run the pods.
func (d demo) expectOldNodesServe(ctx context.Context, id string, old []acksim.Node, extra int) error {
	now, err := d.nodes(ctx, id)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(old, func(n acksim.Node) bool { return !has(now, n.Name) }); i >= 0 {
		return fmt.Errorf("the old node %s is gone", old[i].Name)
	}
	return errors.Join(d.expectPool(ctx, id, len(old)+extra), d.expectShopOn(ctx, old))
}

func (d demo) expectShopOn(ctx context.Context, nodes []acksim.Node) error {
	var pods corev1.PodList
	if err := d.env.Client.List(ctx, &pods, client.MatchingLabels{"app": "shop"}); err != nil {
		return err
	}
	if len(pods.Items) != shopReplicas {
		return fmt.Errorf("the Deployment has %d pods; want %d", len(pods.Items), shopReplicas)
	}
	for _, pod := range pods.Items {
		if !podutils.IsPodReady(&pod) || pod.DeletionTimestamp != nil || !has(nodes, pod.Spec.NodeName) {
			return fmt.Errorf("the pod %s on %q is not Ready on one of the expected nodes", pod.Name, pod.Spec.NodeName)
		}
	}
	return nil
}
