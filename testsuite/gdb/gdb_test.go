// Package gdb tests the plugin as a part of gdb, whatever the runtime.
package gdb

import (
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	_ "github.com/jitbt/jitbt/testsuite/spidermonkey" // the runtime of most scripts here
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestGDBLoading(t *testing.T)     { harness.Run(t, "loading") }
func TestGDBHarmless(t *testing.T)    { harness.Run(t, "harmless") }
func TestGDBCommands(t *testing.T)    { harness.Run(t, "commands") }
func TestGDBWrongFile(t *testing.T)   { harness.Run(t, "wrongfile") }
func TestGDBInterpreter(t *testing.T) { harness.Run(t, "interpreter") }

// gdb 18 cannot itself read a core that has been removed, so this is not run under it.
func TestCoreFile(t *testing.T) { harness.Run(t, "core") }

func TestGDBInspect(t *testing.T) { harness.Run(t, "inspect", "NODE="+harness.RequireNode(t, "20")) }
