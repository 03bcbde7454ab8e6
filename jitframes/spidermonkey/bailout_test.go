package spidermonkey

import "testing"

func TestSearchForFailedExitEndsAtTheTopOfMemory(t *testing.T) {
	if f, found := (flatProcess{}).view().failedExit(nil, ^addr(maxExceptionGap)); found {
		t.Errorf("found %+v in no memory", f)
	}
}
