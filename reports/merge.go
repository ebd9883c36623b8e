package reports

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/scenario"
)

// shardColumn is a column, and where its cells are.
type shardColumn struct {
	Column
	shard Shard
	index int
}

// Merge joins shards into the results that one run on all their servers gives, whatever their order.
// It fails if they ran different scenarios, or if two hold the same server. The shards are not changed.
func Merge(shards []Shard) (*Results, error) {
	columns, err := orderedColumns(shards)
	if err != nil {
		return nil, err
	}
	first := columns[0].shard
	for _, shard := range shards {
		err = errors.Join(err, checkSameRun(first, shard))
	}
	if err != nil {
		return nil, err
	}
	merged := *first.Results
	merged.Columns, merged.Scenarios = nil, slices.Clone(merged.Scenarios)
	for _, column := range columns {
		merged.Columns = append(merged.Columns, column.Column)
		if started := column.shard.Results.Started; started.Before(merged.Started) {
			merged.Started = started
		}
	}
	for s := range merged.Scenarios {
		rows := slices.Clone(merged.Scenarios[s].Rows)
		for r := range rows {
			rows[r].Cells = nil
			for _, column := range columns {
				rows[r].Cells = append(rows[r].Cells, column.shard.Results.Scenarios[s].Rows[r].Cells[column.index])
			}
		}
		merged.Scenarios[s].Rows = rows
	}
	merged.Notes = mergeNotes(columns, merged.Tool)
	merged.requalify(columns)
	return &merged, nil
}

// Expect fails unless there is a column for each server in want, which is [PROVIDER:]VERSIONS,
// such as 1.30..1.34 or kind:1.34.11. Without a provider it means any but kind, as a column's name does.
func (r *Results) Expect(want string) error {
	choices, err := parseChoices(want)
	var missing []string
	for _, choice := range choices {
		if !slices.ContainsFunc(r.Columns, func(c Column) bool { return choice.matches(c) && (choice.provider != "" || c.Provider != "kind") }) {
			missing = append(missing, choice.String())
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("the shard for %s is missing; there are: %s", strings.Join(missing, ", "), r.choices())
	}
	return err
}

func orderedColumns(shards []Shard) (columns []shardColumn, err error) {
	holder := map[string]string{}
	for _, shard := range shards {
		if len(shard.Results.Columns) == 0 || len(shard.Results.Scenarios) == 0 {
			err = errors.Join(err, fmt.Errorf("%s is an empty shard: it has no server or no scenario", shard.Name))
		}
		for i, column := range shard.Results.Columns {
			if other, seen := holder[column.Name()]; seen {
				err = errors.Join(err, fmt.Errorf("duplicate shard: %s is in both %s and %s", column.Name(), other, shard.Name))
			}
			holder[column.Name()], columns = shard.Name, append(columns, shardColumn{column, shard, i})
		}
	}
	if len(shards) == 0 {
		err = errors.New("there is no shard to merge")
	}
	slices.SortFunc(columns, func(a, b shardColumn) int {
		return cmp.Or(slices.Index(providers, a.Provider)-slices.Index(providers, b.Provider), a.Version.Compare(b.Version))
	})
	return columns, err
}

func checkSameRun(first, other Shard) error {
	a, b := first.Results, other.Results
	sameRows := func(x, y Scenario) bool {
		return x.Name == y.Name && slices.EqualFunc(x.Rows, y.Rows, func(p, q Row) bool { return p.Name == q.Name })
	}
	var difference string
	switch {
	case a.Catalogue != b.Catalogue:
		difference = fmt.Sprintf("ran different catalogues (%.19s and %.19s); run every shard from one commit, with the same scenarios and tags", a.Catalogue, b.Catalogue)
	case !slices.EqualFunc(a.Scenarios, b.Scenarios, sameRows):
		difference = "do not hold the same scenarios and steps; one is truncated, or from another run"
	case a.generated() != b.generated():
		difference = "sent different generated values; give every shard the same --fuzz and --seed"
	case a.distribution() != b.distribution():
		difference = "do not qualify the same distribution; give every shard the same --vendor, --product and --known"
	default:
		return nil
	}
	return fmt.Errorf("%s and %s %s", first.Name, other.Name, difference)
}

func (r *Results) generated() Fuzz {
	if r.Fuzz == nil || r.Fuzz.Inputs == 0 {
		return Fuzz{}
	}
	return *r.Fuzz
}

// distribution is empty for results that are no qualification.
func (r *Results) distribution() string {
	if r.Qualification == nil {
		return ""
	}
	return fmt.Sprintf("%q %q", r.Qualification.Vendor, r.Qualification.Product)
}

// mergeNotes gives each note once. One that does not hold for all columns is headed by their names.
func mergeNotes(columns []shardColumn, tool string) []string {
	var notes []string
	holders := map[string][]string{}
	for _, column := range columns {
		own := column.shard.Results.Notes
		if other := column.shard.Results.Tool; other != tool {
			own = append(slices.Clone(own), "run by kubequirks "+other)
		}
		for _, note := range own {
			if holders[note] == nil {
				notes = append(notes, note)
			}
			holders[note] = slices.Compact(append(holders[note], column.Name()))
		}
	}
	for i, note := range notes {
		if len(holders[note]) < len(columns) {
			notes[i] = strings.Join(holders[note], ", ") + ": " + note
		}
	}
	return notes
}

// requalify judges the whole. A known deviation is gone only if it is gone from every shard.
func (r *Results) requalify(columns []shardColumn) {
	if r.Qualification == nil {
		return
	}
	var gone []KnownDeviation
	for _, column := range columns {
		for _, known := range column.shard.Results.Qualification.NoLongerDeviate {
			if !slices.Contains(gone, known) && !r.stillDeviates(known) {
				gone = append(gone, known)
			}
		}
	}
	r.Qualify(r.Qualification.Vendor, r.Qualification.Product, gone)
}

func (r *Results) stillDeviates(known KnownDeviation) bool {
	return slices.ContainsFunc(r.Scenarios, func(s Scenario) bool {
		return s.Name == known.Scenario && slices.ContainsFunc(s.NamedRows(), func(row Row) bool {
			return cmp.Or(known.Step, row.Name) == row.Name && slices.ContainsFunc(row.Cells, func(c Cell) bool { return c.Verdict == scenario.Deviates })
		})
	})
}
