package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
	"poolkeeper.dev/poolkeeper/internal/preview"
)

// redrawPause lets a burst of changes end in one drawing.
const redrawPause = 200 * time.Millisecond

type statusOptions struct {
	*app
	out                  *output
	allNamespaces, watch bool
	namespace, cluster   string
}

func newStatusCommand(a *app) *cobra.Command {
	o := &statusOptions{app: a}
	cmd := &cobra.Command{
		Use:               "status [CLUSTER]",
		Short:             "Show clusters, pools and rolls as a tree, with what each waits for",
		Example:           "  kubectl poolkeeper status\n  kubectl poolkeeper status prod --watch",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeName(&v1alpha1.ManagedClusterList{}),
		RunE:              func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), args) },
	}
	o.out = addOutputFlag(cmd, formatText)
	cmd.Flags().BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "Show every namespace")
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "Show the tree again whenever it changes")
	return cmd
}

func (o *statusOptions) run(ctx context.Context, args []string) error {
	kube, namespace, err := o.connect()
	if err != nil {
		return err
	}
	if !o.allNamespaces {
		o.namespace = namespace
	}
	if len(args) > 0 {
		o.cluster = args[0]
	}
	tree, err := o.read(ctx, kube)
	switch {
	case err != nil:
		return err
	case o.watch:
		return o.follow(ctx)
	case len(tree) == 0 && o.cluster != "":
		return fmt.Errorf("no cluster named %s %s", o.cluster, o.scope())
	}
	return o.draw(tree)
}

func (o *statusOptions) scope() string {
	if o.allNamespaces {
		return "in any namespace"
	}
	return "in the namespace " + o.namespace
}

func (o *statusOptions) read(ctx context.Context, kube client.Reader) ([]*statusNode, error) {
	var clusters v1alpha1.ManagedClusterList
	var pools v1alpha1.NodePoolList
	var rolls v1alpha1.NodeRollList
	for _, list := range []client.ObjectList{&clusters, &pools, &rolls} {
		if err := kube.List(ctx, list, client.InNamespace(o.namespace)); err != nil {
			return nil, err
		}
	}
	tree := []*statusNode{}
	for _, root := range statusTree(clusters.Items, pools.Items, rolls.Items) {
		if o.cluster == "" || root.Kind == preview.KindCluster && root.Name == o.cluster {
			tree = append(tree, root)
		}
	}
	return tree, nil
}

func (o *statusOptions) draw(tree []*statusNode) error {
	return o.out.print(o.Out, map[string][]*statusNode{"items": tree}, func() string {
		if len(tree) == 0 {
			return "Nothing to show " + o.scope() + ".\n"
		}
		return drawStatus(tree, o.namespace, o.palette())
	})
}

// follow draws the tree whenever it changes, until the context ends.
func (o *statusOptions) follow(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changed := make(chan struct{}, 1)
	objects, err := o.startWatching(ctx, changed)
	var drawn []*statusNode
	for err == nil {
		var tree []*statusNode
		if tree, err = o.read(ctx, objects); err == nil && !reflect.DeepEqual(tree, drawn) {
			_, err = io.WriteString(o.Out, o.separator(drawn == nil))
			drawn, err = tree, errors.Join(err, o.draw(tree))
		}
		if err != nil {
			break
		}
		select {
		case <-changed:
			time.Sleep(redrawPause)
		case <-ctx.Done():
			return nil
		}
	}
	if ctx.Err() != nil {
		return nil // interrupting is how a watch ends
	}
	return err
}

func (o *statusOptions) separator(first bool) string {
	switch {
	case o.out.format == formatText && printers.IsTerminal(o.Out):
		return "\x1b[H\x1b[2J"
	case first:
		return ""
	case o.out.format == formatYAML:
		return "---\n"
	}
	return "\n"
}

func (o *statusOptions) startWatching(ctx context.Context, changed chan<- struct{}) (client.Reader, error) {
	config, err := o.restConfig()
	if err != nil {
		return nil, err
	}
	objects, err := cache.New(config, cache.Options{
		Scheme: kinds, DefaultNamespaces: map[string]cache.Config{o.namespace: {}},
		DefaultWatchErrorHandler: func(ctx context.Context, _ *toolscache.Reflector, err error) {
			if ctx.Err() == nil {
				o.warn("the tree may be out of date: %v", err)
			}
		},
	})
	if err != nil {
		return nil, err
	}
	notify := func(any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	handler := toolscache.ResourceEventHandlerFuncs{AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(_, next any) { notify(next) }}
	for _, kind := range []client.Object{&v1alpha1.ManagedCluster{}, &v1alpha1.NodePool{}, &v1alpha1.NodeRoll{}} {
		informer, err := objects.GetInformer(ctx, kind)
		if err == nil {
			_, err = informer.AddEventHandler(handler)
		}
		if err != nil {
			return nil, err
		}
	}
	go objects.Start(ctx) //nolint:errcheck // it fails only when started twice
	objects.WaitForCacheSync(ctx)
	return objects, ctx.Err()
}
