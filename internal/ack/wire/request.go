// Package wire holds ACK's JSON shapes and describes its calls as plain values, free of the SDK.
package wire

import "net/url"

// Request is one call to ACK.
type Request struct {
	Action string
	Method string
	// Path holds the unescaped segments. A final empty one gives a trailing slash.
	Path  []string
	Query url.Values
	// Body is encoded as JSON; nil sends none.
	Body any
}

// Receipt is ACK's answer to a write. Any field may be empty.
type Receipt struct {
	TaskID     string `json:"task_id"`
	ClusterID  string `json:"cluster_id"`
	NodePoolID string `json:"nodepool_id"`
	RequestID  string `json:"request_id"`
}

// Tag is a key and value, as used for tags and labels.
type Tag struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// PoolRef locates a pool.
type PoolRef struct {
	ClusterID  string
	NodePoolID string
}

func (r PoolRef) path(rest ...string) []string {
	return append([]string{"clusters", r.ClusterID, "nodepools", r.NodePoolID}, rest...)
}
