package acksim

import (
	"cmp"
	"slices"
	"strconv"
)

var snakeCaseKeys = map[string]string{
	"customConfig": "custom_config", "disableRolling": "disable_rolling", "nodeNames": "node_names", "rollingPolicy": "rolling_policy",
	"maxParallelism": "max_parallelism", "pausePolicy": "pause_policy",
}

// inCamelCase serves the older generation of a component call, which spells its keys differently.
func inCamelCase(handle func(*Sim, *request) (any, error)) func(*Sim, *request) (any, error) {
	return func(s *Sim, r *request) (any, error) {
		toSnakeCase(r.body)
		fill(r.body, doc{"rolling_policy.max_parallelism": number(1)})
		r.name = str(r.body, "name")
		result, err := handle(s, r)
		reply := as[doc](result)
		return doc{"taskId": reply["task_id"], "clusterId": reply["cluster_id"]}, err
	}
}

func toSnakeCase(d doc) {
	for _, inner := range append(docs(d, "components"), sub(d, "config"), sub(d, "rollingPolicy")) {
		if inner != nil {
			toSnakeCase(inner)
		}
	}
	for camel, snake := range snakeCaseKeys {
		set(d, snake, d[camel])
		delete(d, camel)
	}
}

func componentIndex(components []doc, name string) int {
	return slices.IndexFunc(components, func(c doc) bool { return str(c, "name") == name })
}

// components returns a copy of the components that a pool shows.
func (s *Sim) components(p *pool) []doc {
	components := each[doc](as[[]any](deepCopy(p.config[componentsPath])))
	if s.opts.Switches.KubeletComponentShown && componentIndex(components, "kubelet") < 0 {
		components = append(components, doc{"name": "kubelet", "version": p.kubelet, "config_revision": "1"})
	}
	return components
}

func (s *Sim) listComponents(r *request) (any, error) {
	components := s.components(r.pool)
	for _, component := range components {
		component["state"] = stateActive
	}
	pageNumber, err := strconv.Atoi(cmp.Or(str(r.query, "next_token"), "1"))
	if err != nil || pageNumber < 1 {
		return nil, invalid("next_token is not one that the server gave")
	}
	size := min(100, cmp.Or(max(0, num(r.query, "max_results")), 10))
	shown, _ := page(components, pageNumber, size)
	reply := doc{"component_instances": anys(shown), "max_results": size}
	if len(shown) > 0 && pageNumber*size < len(components) {
		reply["next_token"] = strconv.Itoa(pageNumber + 1)
	}
	return reply, nil
}

// rollComponents starts a task that leaves the pool with the given components.
func (s *Sim) rollComponents(r *request, args doc, components []doc) (any, error) {
	apply := reconfigure
	if flag(args, "disable_rolling") {
		apply = func(*node) {}
	}
	return s.startRollout(r, args, rollout{kind: "nodepool_update", state: stateUpdating, apply: apply, store: func() {
		r.pool.config[componentsPath] = anys(components)
	}})
}

func (s *Sim) createComponents(r *request) (any, error) {
	if err := require(r.body, "components"); err != nil {
		return nil, err
	}
	components := docs(r.pool.config, componentsPath)
	for _, component := range docs(r.body, "components") {
		// Only the newer call insists on a version.
		if r.call.Action == "InstallNodePoolComponents" {
			fill(component, doc{"version": "1.0.0"})
		}
		if err := require(component, "name", "version"); err != nil {
			return nil, err
		}
		if componentIndex(components, str(component, "name")) >= 0 {
			return nil, refuse("Simulated.ComponentExists", "component %s is already installed", component["name"])
		}
		component["config_revision"] = "1"
		components = append(components, component)
	}
	return s.rollComponents(r, r.body, components)
}

// otherComponents splits a pool's components into the one that the request names and those stored beside it.
func (s *Sim) otherComponents(r *request) (named doc, others []doc, err error) {
	shown := s.components(r.pool)
	i := componentIndex(shown, r.name)
	if i < 0 {
		return nil, nil, s.notFound("Simulated.ComponentNotFound", "component", r.name)
	}
	return shown[i], slices.DeleteFunc(docs(r.pool.config, componentsPath), func(c doc) bool { return str(c, "name") == r.name }), nil
}

func (s *Sim) updateComponent(r *request) (any, error) {
	component, others, err := s.otherComponents(r)
	if err != nil {
		return nil, err
	}
	component["version"] = cmp.Or(str(r.body, "version"), str(component, "version"))
	if has(r.body, "config") {
		revision, _ := strconv.Atoi(str(component, "config_revision")) // A console edit may leave none.
		component["config"], component["config_revision"] = r.body["config"], strconv.Itoa(revision+1)
	}
	return s.rollComponents(r, r.body, append(others, component))
}

func (s *Sim) deleteComponent(r *request) (any, error) {
	_, others, err := s.otherComponents(r)
	if err != nil {
		return nil, err
	}
	return s.rollComponents(r, doc{"node_names": r.query["node_names"], "rolling_policy": r.query}, others)
}
