// Package reports is the results format, and the renderers that are pure functions of it.
package reports

import (
	"strconv"
	"strings"
	"time"

	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/scenario"
)

// FormatVersion is the version of results.json that this package writes.
const FormatVersion = 1

// Results is a matrix: rows of scenarios by columns of servers.
type Results struct {
	FormatVersion int       `json:"formatVersion"`
	Tool          string    `json:"kubequirks"` // its version
	Started       time.Time `json:"started"`
	// Subject is Objects if the rows are a user's objects, grouped by file. It only changes the wording.
	Subject string `json:"subject,omitempty"`
	// Catalogue is a digest of the scenarios that were chosen.
	Catalogue string `json:"catalogue,omitempty"`
	// Fuzz is set if generated values were sent.
	Fuzz *Fuzz `json:"fuzz,omitempty"`
	// Notes are remarks on the run as a whole.
	Notes         []string       `json:"notes,omitempty"`
	Qualification *Qualification `json:"qualification,omitempty"`

	Columns   []Column   `json:"columns"`
	Scenarios []Scenario `json:"scenarios"`
}

// Fuzz is what it takes to generate the same values again.
type Fuzz struct {
	Inputs int   `json:"inputs"`
	Seed   int64 `json:"seed"`
}

// Column is one server.
type Column struct {
	Version    release.Version `json:"version"`
	Provider   string          `json:"provider"`
	GitVersion string          `json:"gitVersion,omitempty"`
	Etcd       string          `json:"etcd,omitempty"`
	Source     string          `json:"source,omitempty"`
	// Flags are the command-line flags that choose this server again.
	Flags string `json:"flags,omitempty"`
	// Error says why the server did not start or was lost, with the end of its log.
	Error string `json:"error,omitempty"`
}

// Name tells the column from the others in its results.
func (c Column) Name() string {
	if c.Provider == "kind" {
		return "kind " + c.Version.String()
	}
	return c.Version.String()
}

// Scenario is a group of rows.
type Scenario struct {
	Name  string   `json:"name"`
	Title string   `json:"title"`
	File  string   `json:"file,omitempty"`
	Tags  []string `json:"tags,omitempty"`
	Refs  []string `json:"refs,omitempty"`
	Why   string   `json:"why,omitempty"`
	Fix   string   `json:"fix,omitempty"`
	// Command, with a column's Flags, runs it again.
	Command string `json:"command,omitempty"`
	Rows    []Row  `json:"rows"`
}

// Row is one step. A row without a name is set-up: it is kept as evidence, and neither shown nor counted.
type Row struct {
	Name      string `json:"name,omitempty"`
	Line      int    `json:"line,omitempty"`
	ProvesFix bool   `json:"provesFix,omitempty"`
	// Cells has one entry for each of the results' Columns.
	Cells []Cell `json:"cells"`
}

// Cell is what one server did with one step, and the verdict on that.
type Cell struct {
	Verdict   scenario.Verdict   `json:"verdict"`
	Behaviour scenario.Behaviour `json:"behaviour,omitempty"`
	// Answer is what cells are compared by; see scenario.Observation.Answer.
	Answer string `json:"answer,omitempty"`
	// Label, if set, is shown in the matrix in place of the behaviour and the code.
	Label string `json:"label,omitempty"`
	// Reason explains a verdict that is neither a pass nor a deviation.
	Reason   string    `json:"reason,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	// Known is the reason for which a deviation is accepted.
	Known       string                `json:"known,omitempty"`
	Observation *scenario.Observation `json:"observation,omitempty"`
}

// Finding is something to look at, at a place in a file. It fails a run only in a cell that deviates.
type Finding struct {
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	What     string `json:"what"`
	Expected string `json:"expected,omitempty"`
	Observed string `json:"observed,omitempty"`
	Why      string `json:"why,omitempty"`
	Fix      string `json:"fix,omitempty"`
}

// Place is file:line.
func (f Finding) Place() string {
	if f.Line == 0 {
		return f.File
	}
	return f.File + ":" + strconv.Itoa(f.Line)
}

// Answered reports whether the cell holds a server's answer.
func (c Cell) Answered() bool { return c.Behaviour != "" && c.Verdict != scenario.Error }

// SameAnswer reports whether two servers did the same.
func (c Cell) SameAnswer(other Cell) bool {
	return c.Behaviour == other.Behaviour && c.Answer == other.Answer
}

// ChangesAt reports whether a column's answer differs from the nearest answer to its left.
func (r Row) ChangesAt(column int) bool {
	for left := column - 1; left >= 0 && r.Cells[column].Answered(); left-- {
		if r.Cells[left].Answered() {
			return !r.Cells[left].SameAnswer(r.Cells[column])
		}
	}
	return false
}

// Differs reports whether the row's servers gave more than one answer.
func (r Row) Differs() bool {
	for column := range r.Cells {
		if r.ChangesAt(column) {
			return true
		}
	}
	return false
}

// NamedRows leaves set-up out.
func (s Scenario) NamedRows() []Row {
	var rows []Row
	for _, row := range s.Rows {
		if row.Name != "" {
			rows = append(rows, row)
		}
	}
	return rows
}

// Rerun is the command that runs the scenario again on one column.
func (s Scenario) Rerun(column Column) string {
	if s.Command == "" {
		return ""
	}
	return strings.TrimSpace(s.Command + " " + column.Flags)
}
