package acksim

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxClusterTags = 20

func checkTags(tags []doc, maxKeyLength int) error {
	seen := map[string]bool{}
	for _, tag := range tags {
		key, value := str(tag, "key"), str(tag, "value")
		if key == "" || seen[key] || utf8.RuneCountInString(key) > maxKeyLength || utf8.RuneCountInString(value) > 128 {
			return refuse("InvalidParameter.Tags", "tag %q needs a unique key of 1 to %d characters and a value of at most 128", key, maxKeyLength)
		}
		seen[key] = true
		for _, text := range []string{key, value} {
			if strings.HasPrefix(text, "aliyun") || strings.HasPrefix(text, "acs:") || strings.Contains(text, "http://") || strings.Contains(text, "https://") {
				return refuse("InvalidParameter.Tags", "tag %q begins with a reserved word or holds a URL", key)
			}
		}
	}
	return nil
}

func checkClusterTags(tags []doc) error {
	if len(tags) > maxClusterTags {
		return refuse("InvalidParameter.Tags", "a cluster may have %d tags", maxClusterTags)
	}
	return checkTags(tags, 64)
}

func withoutTags(tags []doc, keys ...string) []doc {
	return slices.DeleteFunc(slices.Clone(tags), func(tag doc) bool { return slices.Contains(keys, str(tag, "key")) })
}

func (s *Sim) modifyClusterTags(r *request) (any, error) {
	c := r.cluster
	if err := cmp.Or(c.admit(), checkClusterTags(r.items)); err != nil {
		return nil, err
	}
	return s.update(r, "cluster_modify", func() { c.config["tags"] = anys(r.items) }), nil
}

// taggedClusters finds the clusters that the arguments of a tag call name.
func (s *Sim) taggedClusters(r *request, args doc) ([]*cluster, error) {
	if err := require(args, "region_id", "resource_type", "resource_ids"); err != nil {
		return nil, err
	}
	if str(args, "resource_type") != "CLUSTER" {
		return nil, invalid("resource_type must be CLUSTER")
	}
	var clusters []*cluster
	for _, id := range strs(args, "resource_ids") {
		r.call.ClusterID = id
		c, err := s.findCluster(r.account, str(args, "region_id"), id)
		if err != nil {
			return nil, err
		}
		clusters = append(clusters, c)
	}
	return clusters, nil
}

// retag replaces the tags of all the clusters of a call, or of none.
func (s *Sim) retag(r *request, args doc, edit func([]doc) []doc) (any, error) {
	clusters, err := s.taggedClusters(r, args)
	for _, c := range clusters {
		err = cmp.Or(err, checkClusterTags(edit(docs(c.config, "tags"))))
	}
	if err != nil {
		return nil, err
	}
	for _, c := range clusters {
		c.config["tags"] = anys(edit(docs(c.config, "tags")))
		s.publish(c)
	}
	return doc{}, nil
}

func (s *Sim) tagResources(r *request) (any, error) {
	if err := require(r.body, "tags"); err != nil {
		return nil, err
	}
	return s.retag(r, r.body, func(tags []doc) []doc {
		for _, tag := range docs(r.body, "tags") {
			tags = append(withoutTags(tags, str(tag, "key")), tag)
		}
		return tags
	})
}

func (s *Sim) untagResources(r *request) (any, error) {
	keys := strs(r.query, "tag_keys")
	return s.retag(r, r.query, func(tags []doc) []doc {
		if len(keys) == 0 && flag(r.query, "all") {
			return nil
		}
		return withoutTags(tags, keys...)
	})
}

func (s *Sim) listTagResources(r *request) (any, error) {
	clusters, err := s.taggedClusters(r, r.query)
	filter := pairs(docs(r.query, "tags"))
	entries := []any{}
	for _, c := range clusters {
		for _, tag := range docs(s.clusterView(c), "tags") {
			if want, named := filter[str(tag, "key")]; len(filter) == 0 || named && matches(want, str(tag, "value")) {
				entries = append(entries, doc{"resource_id": c.id, "resource_type": "ALIYUN::CS::CLUSTER", "tag_key": tag["key"], "tag_value": str(tag, "value")})
			}
		}
	}
	return doc{"tag_resources": doc{"tag_resource": entries}, "next_token": ""}, err
}
