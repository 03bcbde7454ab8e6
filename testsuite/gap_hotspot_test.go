package testsuite

import "testing"

func TestGapHotSpot(t *testing.T)           { runScriptsOnJDK(t, "17", "gap_hotspot") }
func TestVersionsGapHotSpot21(t *testing.T) { runScriptsOnJDK(t, "21", "gap_hotspot") }
func TestVersionsGapHotSpot25(t *testing.T) { runScriptsOnJDK(t, "25", "gap_hotspot") }
