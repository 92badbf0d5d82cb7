package acctest

import (
	"runtime"
	"sync"
	"testing"
)

// namedTest stands for another test, and notes whether that was failed.
type namedTest struct {
	testing.TB
	name   string
	failed bool
}

func (n *namedTest) Name() string { return n.name }

func (n *namedTest) Fatalf(string, ...any) {
	n.failed = true
	runtime.Goexit()
}

func TestOnlyAListedTestMayNeedTheStandIn(t *testing.T) {
	standInOnly = map[string]string{"TestListed": "a reason"}
	defer func() { standInOnly = nil }()
	for name, wantFailure := range map[string]bool{"TestListed": false, "TestListed/part": false, "TestListedToo": true} {
		test := &namedTest{TB: t, name: name}
		var running sync.WaitGroup
		running.Go(func() { NeedsStandIn(test) })
		running.Wait()
		if test.failed != wantFailure {
			t.Errorf("%s failed: %t, want %t", name, test.failed, wantFailure)
		}
	}
}
