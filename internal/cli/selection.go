package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubequirks/kubequirks/fixtures"
	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/internal/run"
	"github.com/kubequirks/kubequirks/scenario"
)

// selection is what NAME, FILE and DIR arguments and --tag choose.
type selection struct {
	scenarios []*scenario.Scenario
	probes    []run.Probe
	builtIn   map[*scenario.Scenario]bool // from the catalogue, so not on disk
}

// selectScenarios reports every bad file at once. No argument means the catalogue and all the probes.
func selectScenarios(args, tags []string, probes []run.Probe) (*selection, error) {
	chosen, err := selectIndexed(args, tags, probes)
	if err != nil {
		return nil, err
	}
	for _, s := range chosen.scenarios {
		if chosen.builtIn[s] {
			whole, err := fixtures.Load(s)
			if err != nil {
				return nil, err
			}
			*s = *whole
		}
	}
	return chosen, nil
}

// selectIndexed leaves the catalogue's scenarios without their steps.
func selectIndexed(args, tags []string, probes []run.Probe) (*selection, error) {
	index, err := fixtures.Index()
	if err != nil {
		return nil, err
	}
	all := &selection{scenarios: index, probes: probes, builtIn: map[*scenario.Scenario]bool{}}
	for _, entry := range index {
		all.builtIn[entry] = true
	}
	chosen := all
	if len(args) > 0 {
		chosen = &selection{builtIn: all.builtIn}
	}
	for _, arg := range args {
		err = errors.Join(err, chosen.add(arg, all))
	}
	if err != nil {
		return nil, err
	}
	chosen.nameApart()
	return chosen, chosen.keepTagged(tags)
}

// selectOne is for a command that takes one NAME or FILE.
func selectOne(arg string) (*scenario.Scenario, error) {
	chosen, err := selectScenarios([]string{arg}, nil, nil)
	if err != nil {
		return nil, err
	}
	if len(chosen.scenarios) != 1 {
		return nil, fmt.Errorf("%s holds %d scenarios; name one", arg, len(chosen.scenarios))
	}
	return chosen.scenarios[0], nil
}

func (s *selection) add(arg string, all *selection) error {
	var names []string
	for _, entry := range all.scenarios {
		if names = append(names, entry.Name); entry.Name == arg {
			s.addOnce(entry)
			return nil
		}
	}
	for _, probe := range all.probes {
		if names = append(names, probe.Scenario.Name); probe.Scenario.Name == arg {
			s.probes = append(slices.DeleteFunc(s.probes, func(p run.Probe) bool { return p.Scenario.Name == arg }), probe)
			return nil
		}
	}
	if _, err := os.Stat(arg); err != nil && !strings.ContainsAny(arg, "./") {
		return fmt.Errorf("no scenario or file is named %q; did you mean %q? `kubequirks list` shows the catalogue", arg, plain.Nearest(arg, names))
	}
	files, err := scenarioFiles(arg)
	for _, file := range files {
		loaded, loadErr := scenario.Load(file)
		if err = errors.Join(err, loadErr); loadErr == nil {
			s.addOnce(loaded)
		}
	}
	return err
}

func (s *selection) addOnce(added *scenario.Scenario) {
	if !slices.ContainsFunc(s.scenarios, func(other *scenario.Scenario) bool {
		return other.File == added.File && s.builtIn[other] == s.builtIn[added]
	}) {
		s.scenarios = append(s.scenarios, added)
	}
}

// scenarioFiles gives the file itself, or those under a folder.
func scenarioFiles(root string) ([]string, error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{filepath.Clean(root)}, nil
	}
	var files []string
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch hidden := path != "." && strings.HasPrefix(filepath.Base(path), "."); {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && entry.Name() != "results.json" &&
			slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no .yaml, .yml or .json file", root)
	}
	return files, err
}

// nameApart calls files by their paths where their names would clash.
func (s *selection) nameApart() {
	uses := map[string]int{}
	for _, chosen := range s.scenarios {
		uses[chosen.Name]++
	}
	for _, chosen := range s.scenarios {
		if uses[chosen.Name] > 1 && !s.builtIn[chosen] {
			chosen.Name = chosen.File
		}
	}
}

func (s *selection) tags() []string {
	var tags []string
	for _, chosen := range s.scenarios {
		tags = append(tags, chosen.Tags...)
	}
	for _, probe := range s.probes {
		tags = append(tags, probe.Scenario.Tags...)
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

// keepTagged keeps what has any of the tags.
func (s *selection) keepTagged(tags []string) error {
	for _, tag := range tags {
		if known := s.tags(); !slices.Contains(known, tag) {
			return fmt.Errorf("nothing has the tag %q; the tags are: %s", tag, strings.Join(known, ", "))
		}
	}
	untagged := func(has []string) bool {
		return len(tags) > 0 && !slices.ContainsFunc(has, func(tag string) bool { return slices.Contains(tags, tag) })
	}
	s.scenarios = slices.DeleteFunc(s.scenarios, func(chosen *scenario.Scenario) bool { return untagged(chosen.Tags) })
	s.probes = slices.DeleteFunc(s.probes, func(probe run.Probe) bool { return untagged(probe.Scenario.Tags) })
	return nil
}

func tagFlag(cmd *cobra.Command, tags *[]string) {
	cmd.Flags().StringSliceVar(tags, "tag", nil, "only scenarios with one of these `tags`")
	_ = cmd.RegisterFlagCompletionFunc("tag", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		index, _ := fixtures.Index()
		return (&selection{scenarios: index}).tags(), cobra.ShellCompDirectiveNoFileComp
	})
}

// completeScenarios offers the catalogue's names; the shell falls back to files.
func completeScenarios(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	index, _ := fixtures.Index()
	var names []string
	for _, entry := range index {
		if strings.HasPrefix(entry.Name, typed) {
			names = append(names, cobra.CompletionWithDesc(entry.Name, entry.Title))
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}
