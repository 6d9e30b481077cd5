package acksim

import (
	"cmp"
	"slices"
)

const (
	terwayAddon          = "terway-eniip"
	problemDetectorAddon = "ack-node-problem-detector"
)

// addonVersions are those of every add-on, oldest first. Any other version is taken as given.
var addonVersions = []string{"v1.0.0", "v1.1.0", "v1.2.0"}

// defaultAddons come with every cluster unless its creation disables them.
var defaultAddons = []string{"coredns", "csi-plugin", "csi-provisioner", "metrics-server", "kube-proxy", "cloud-controller-manager"}

type addon struct {
	version string
	state   string
	config  doc
}

func newAddon(version string, config doc) *addon {
	return &addon{version: cmp.Or(version, addonVersions[len(addonVersions)-1]), state: stateActive, config: config}
}

func usesTerway(addons []doc) bool {
	return slices.ContainsFunc(addons, func(a doc) bool { return str(a, "name") == terwayAddon && !flag(a, "disabled") })
}

func parseAddonConfig(text string) (doc, error) {
	value, err := decodeJSON([]byte(cmp.Or(text, "{}")))
	config, isObject := value.(doc)
	if err != nil || !isObject {
		return nil, invalid("an add-on's config must be a JSON object inside a string")
	}
	return config, nil
}

func (s *Sim) installInitialAddons(c *cluster, asked []doc) error {
	c.addons = map[string]*addon{}
	names := slices.Clone(defaultAddons)
	if !usesTerway(asked) {
		names = append(names, "kube-flannel-ds")
	}
	if s.opts.Switches.ProblemDetectorPreinstalled {
		names = append(names, problemDetectorAddon)
	}
	for _, name := range names {
		c.addons[name] = newAddon("", doc{})
	}
	for _, entry := range asked {
		config, err := parseAddonConfig(str(entry, "config"))
		if err := firstError(require(entry, "name"), err); err != nil {
			return err
		}
		c.addons[str(entry, "name")] = newAddon(str(entry, "version"), config)
		if flag(entry, "disabled") {
			delete(c.addons, str(entry, "name"))
		}
	}
	return nil
}
