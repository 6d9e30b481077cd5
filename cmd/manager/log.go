package main

import "github.com/go-logr/logr"

// maxVerbosity stops short of the levels at which client-go logs bodies, which include Secrets.
const maxVerbosity = 5

// quietSink caps the verbosity, whatever the flags ask for.
type quietSink struct{ logr.LogSink }

func (s quietSink) Enabled(level int) bool { return level <= maxVerbosity && s.LogSink.Enabled(level) }

func (s quietSink) WithValues(pairs ...any) logr.LogSink {
	return quietSink{s.LogSink.WithValues(pairs...)}
}

func (s quietSink) WithName(name string) logr.LogSink { return quietSink{s.LogSink.WithName(name)} }
