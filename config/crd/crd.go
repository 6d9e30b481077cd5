// Package crd embeds the generated definitions, so that manifests can be checked without an API server.
package crd

import "embed"

// Files holds bases/*.yaml.
//
//go:embed bases/*.yaml
var Files embed.FS
