package gather

import (
	"context"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/fields"
	"poolkeeper.dev/poolkeeper/internal/plan"
)

// readExtras reads the declared settings that take calls of their own: after an edit or a write,
// before a write, and on the slow sweep.
func readExtras(ctx context.Context, c *Cluster, reads fields.ClusterReads, fresh bool) error {
	taskEnded := c.subject.Stored.Task != nil && !c.Task.Running()
	if kept := c.Cloud.Extras(); kept != nil && !fresh && !taskEnded {
		c.Found.Extras, c.Fresh = *kept, false
		return nil
	}
	c.Cloud.KeepExtras(nil)

	extras, id := &c.Found.Extras, c.Cloud.ID()
	if len(reads.Addons) > 0 {
		addons, err := c.readAddons(ctx, reads.Addons)
		if err := c.tolerate(err); err != nil {
			return err
		}
		extras.Addons = addons
	}
	if reads.ControlPlaneLog {
		if logs, err := c.Client.ControlPlaneLog(ctx, id); err == nil {
			extras.ControlPlaneLog = &logs
		} else if err := c.tolerate(err); err != nil {
			return err
		}
	}
	if reads.Audit {
		if audit, err := c.Client.Audit(ctx, id); err == nil {
			extras.Audit = &audit
		} else if err := c.tolerate(err); err != nil {
			return err
		}
	}
	if len(c.Unread) == 0 && len(plan.BusyAddons(*extras)) == 0 {
		c.Cloud.KeepExtras(new(*extras))
	}
	return nil
}

func (c *Cluster) readAddons(ctx context.Context, names []string) (map[string]wire.AddonInstance, error) {
	addons := map[string]wire.AddonInstance{}
	for _, name := range names {
		addon, err := c.Client.Addon(ctx, c.Cloud.ID(), name)
		if err == nil {
			addons[name] = addon
		} else if wire.AsError(err).Code != wire.CodeAddonNotFound {
			return nil, err
		}
	}
	return addons, nil
}

// tolerate notes a read that ACK refuses, so that it does not hold back the settings that can be read.
func (c *Cluster) tolerate(err error) error {
	if failure := wire.AsError(err); failure != nil && !failure.Retriable() {
		c.Unread = append(c.Unread, plan.Explain(failure))
		return nil
	}
	return err
}
