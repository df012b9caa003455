package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/finding"
	"github.com/skillpkg/skillpkg/internal/lint"
	"github.com/skillpkg/skillpkg/internal/scaffold"
)

func (a *app) lintCommand() *cobra.Command {
	var fix, strict bool
	format := finding.Text
	cmd := &cobra.Command{
		Use:   "lint [PATH]",
		Short: "Check skills against the specification, and for common mistakes",
		Long: `Check the skill at PATH, or every skill below it. PATH is the current folder by default.

The exit code is 1 if there are errors or, with --strict, warnings.`,
		Example: "  skillpkg lint\n  skillpkg lint skills/summary --fix\n  skillpkg lint --strict --format sarif",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			report, err := lint.Folder(cmp.Or(strings.Join(args, ""), "."), fix)
			if err != nil {
				return err
			}
			for _, f := range report.Fixed {
				a.Notef("%s %s: %s [%s]", console.Green("fixed"), f.Place(), f.Message, f.Rule)
			}
			if a.json {
				format = finding.JSON
			}
			if err := finding.Print(a.Console, format, "skillpkg lint", report.Findings); err != nil {
				return err
			}
			count := func(level finding.Level) string {
				return console.Count(finding.Count(report.Findings, level), string(level))
			}
			a.Notef("Checked %s: %s, %s, %s", console.Count(report.Skills, "skill"), count(finding.Error), count(finding.Warning), count(finding.Note))
			return report.Err(strict)
		},
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "make the mends that change no meaning")
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	cmd.Flags().Var(&format, "format", "print text, json or sarif")
	a.jsonFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("json", "format")
	return cmd
}

func (a *app) newCommand() *cobra.Command {
	var parts scaffold.Parts
	cmd := &cobra.Command{
		Use:     "new NAME",
		Short:   "Start a skill in a new folder",
		Long:    "Make the folder NAME with a valid skill in it. NAME may be a path, whose last part names the skill.",
		Example: "  skillpkg new release-notes\n  skillpkg new skills/word-count --full",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			made, err := scaffold.Create(args[0], parts)
			if err != nil || a.json {
				return a.jsonUnless(err, made)
			}
			for _, file := range made.Files {
				a.Printf("%s %s/%s", console.Green("+"), made.Path, file)
			}
			a.Notef("Write its description and steps in SKILL.md, then run `skillpkg lint %s`.", made.Path)
			return nil
		},
	}
	cmd.Flags().BoolVar(&parts.Schema, "schema", false, "add a schema.json")
	cmd.Flags().BoolVar(&parts.Script, "script", false, "add a Python script to run, with its schema, examples and evals")
	cmd.Flags().BoolVar(&parts.Examples, "examples", false, "add examples, with the script and schema that they test")
	cmd.Flags().BoolVar(&parts.Evals, "evals", false, "add prompts that should and should not pick the skill")
	cmd.Flags().BoolVar(&parts.Full, "full", false, "add all of these")
	a.jsonFlag(cmd)
	return cmd
}
