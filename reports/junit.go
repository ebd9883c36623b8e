package reports

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/kubequirks/kubequirks/scenario"
)

type junitSuites struct {
	XMLName xml.Name     `xml:"testsuites"`
	Name    string       `xml:"name,attr"`
	Suites  []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	File      string        `xml:"file,attr,omitempty"`
	Line      int           `xml:"line,attr,omitempty"`
	Failure   *junitMessage `xml:"failure"`
	Error     *junitMessage `xml:"error"`
	Skipped   *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a suite for each server and a case for each step. Only a cell that is as expected passes.
func WriteJUnit(w io.Writer, r *Results) error {
	suites := junitSuites{Name: "kubequirks"}
	for i, column := range r.Columns {
		suite := junitSuite{Name: "Kubernetes " + column.Name()}
		if column.Error != "" {
			suite.add(junitCase{Name: "server", ClassName: column.Name()}, Cell{Verdict: scenario.Error, Reason: column.Error}, "")
		}
		for _, s := range r.Scenarios {
			for _, row := range s.NamedRows() {
				suite.add(junitCase{Name: row.Name, ClassName: column.Name() + "/" + s.Name, File: s.File, Line: row.Line}, row.Cells[i], s.Rerun(column))
			}
		}
		suites.Suites = append(suites.Suites, suite)
	}
	data, err := xml.MarshalIndent(suites, "", " ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(data)+"\n")
	}
	return err
}

func (s *junitSuite) add(c junitCase, cell Cell, rerun string) {
	var lines []string
	for _, d := range cell.details() {
		lines = append(lines, d.label+": "+d.text)
	}
	message := &junitMessage{Message: string(cell.Verdict), Text: strings.Join(append(lines, rerun), "\n")}
	switch {
	case cell.Verdict == scenario.AsExpected:
	case cell.Verdict == scenario.Deviates && cell.Known == "":
		c.Failure = message
		s.Failures++
	case cell.Verdict == scenario.Error:
		c.Error = message
		s.Errors++
	default:
		c.Skipped = message
		s.Skipped++
	}
	s.Tests++
	s.Cases = append(s.Cases, c)
}
