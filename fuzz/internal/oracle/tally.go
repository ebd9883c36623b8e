package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"text/tabwriter"

	"github.com/kubequirks/kubequirks/internal/poison"
	"github.com/kubequirks/kubequirks/internal/poison/batch"
	"github.com/kubequirks/kubequirks/release"
)

// tally counts the disagreements between the server and the decoders, over all workers.
type tally struct {
	mutex  sync.Mutex
	values int
	rows   map[string]*count // by type, guard and disagreement, parted by tabs
}

type count struct {
	n        int
	shortest poison.Value
}

func (t *tally) add(outcomes []batch.Outcome, values int, v release.Version) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.values += values; t.rows == nil {
		t.rows = map[string]*count{}
	}
	for _, o := range outcomes {
		what, known := o.Disagreement(v)
		if what == "" {
			continue
		}
		if !known {
			what += " (NEW)"
		}
		key := fmt.Sprintf("%s\t%s\t%s", o.Guard.Type, o.Guard.Name, what)
		if t.rows[key] == nil {
			t.rows[key] = &count{shortest: o.Value}
		}
		row := t.rows[key]
		row.n, row.shortest = row.n+1, slices.MinFunc([]poison.Value{row.shortest, o.Value}, poison.Shorter)
	}
}

func (t *tally) write(w io.Writer, v release.Version) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(table, "%d values on Kubernetes %s\ntype\tguard\tthe server\ttimes\tshortest\n", t.values, v)
	for _, key := range slices.Sorted(maps.Keys(t.rows)) {
		_, _ = fmt.Fprintf(table, "%s\t%d\t%s\n", key, t.rows[key].n, t.rows[key].shortest)
	}
	return table.Flush()
}
