package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/client/eval"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
)

func (a *app) evalCommand() *cobra.Command {
	var o eval.Options
	var endpoint, model string
	cmd := &cobra.Command{
		Use:   "eval [PATH]",
		Short: "Run a skill's examples, and see whether a model picks it at the right times",
		Long: `Run examples/*.json through the skill in PATH, or each skill below it, in the sandbox.

With a model at an OpenAI-compatible endpoint, also run the trigger cases of evals/triggers.json
and evals/evals.json. The key, if one is needed, is read from SKILLPKG_EVAL_KEY.`,
		Example: "  skillpkg eval skills/summary\n  skillpkg eval --endpoint https://models.example.com/v1 --model small --baseline 1.2.0",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if endpoint = cmp.Or(endpoint, os.Getenv("SKILLPKG_EVAL_ENDPOINT")); endpoint != "" {
				if o.Model, err = eval.NewModel(endpoint, cmp.Or(model, os.Getenv("SKILLPKG_EVAL_MODEL")), os.Getenv("SKILLPKG_EVAL_KEY")); err != nil {
					return err
				}
			} else if model != "" {
				return fault.Hint(fault.Usage.New("--model needs an endpoint"), "give --endpoint URL, or set SKILLPKG_EVAL_ENDPOINT")
			}
			skills, err := eval.Load(cmd.Context(), cmp.Or(strings.Join(args, ""), "."))
			if err != nil {
				return err
			}
			if err := a.evalSurroundings(cmd.Context(), &o); err != nil {
				return err
			}
			var reports []*eval.Report
			var failure error
			for _, s := range skills {
				a.Progress("Evaluating " + s.Name)
				r, err := s.Run(cmd.Context(), o)
				if err != nil {
					return err
				}
				if reports, failure = append(reports, r), cmp.Or(failure, r.Err()); !a.json {
					a.printEval(r)
				}
			}
			if a.json {
				return cmp.Or(a.JSON(reports), failure)
			}
			return failure
		},
	}
	cmd.Flags().StringVar(&endpoint, "endpoint", "", "the `URL` of an OpenAI-compatible API (default: $SKILLPKG_EVAL_ENDPOINT)")
	cmd.Flags().StringVar(&model, "model", "", "the model's `NAME` (default: $SKILLPKG_EVAL_MODEL)")
	cmd.Flags().StringVar(&o.Baseline, "baseline", "", "fail on a regression from this `FILE` or saved version")
	cmd.Flags().BoolVar(&o.NoSandbox, "no-sandbox", false, "run the examples without a sandbox")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) evalSurroundings(ctx context.Context, o *eval.Options) error {
	home, err := a.settings.ConfigDir()
	if err != nil {
		return err
	}
	if o.Results = filepath.Join(home, "evals"); a.CanAsk() {
		o.Confirm = a.Confirm
	}
	p, err := a.project()
	outside := errors.Is(err, client.ErrNoProject)
	if outside {
		p, err = a.open(client.At)
	}
	if err != nil {
		return err
	}
	if o.Confine = p.Confine; outside || o.Model == nil {
		return nil
	}
	shelf, err := p.Verified(ctx, client.AgentProfile)
	if err != nil {
		return err
	}
	a.printWarnings(shelf.Warnings)
	o.Installed, err = shelf.Describe(ctx)
	return err
}

func (a *app) printEval(r *eval.Report) {
	a.Printf("%s %s", console.Bold(r.Name), r.Version)
	for _, e := range r.Examples {
		if e.Passed {
			a.Printf("  %s   %s", console.Green("ok"), e.File)
		} else {
			a.Printf("  %s %s", console.Red("FAIL"), strings.TrimSuffix(e.File+": "+e.Error, ": "))
		}
		for _, difference := range e.Differences {
			a.Printf("       %s", difference)
		}
	}
	if t := r.Triggers; t != nil {
		figure := func(ratio *float64) string {
			if ratio == nil {
				return "n/a"
			}
			return fmt.Sprintf("%.2f", *ratio)
		}
		a.Printf("  %s: precision %s, recall %s (%s, %s, %s)", r.Model, figure(t.Precision), figure(t.Recall),
			console.Count(len(t.Cases), "case"), console.Count(t.Errors, "error"), console.Count(len(t.Neighbours), "neighbour"))
		for _, c := range t.Cases {
			switch text := fmt.Sprintf("%.100q", c.Prompt); {
			case c.Error != "":
				a.Printf("  %s %s: %s", console.Red("error"), text, c.Error)
			case !c.Passed && c.Should:
				a.Printf("  %s %s picked %s", console.Yellow("miss"), text, c.Picked)
			case !c.Passed:
				a.Printf("  %s %s picked this skill", console.Yellow("stray"), text)
			}
		}
	}
	for _, part := range r.Skipped {
		a.Printf("  %s %s", console.Dim("skipped"), part)
	}
	if r.Saved != "" {
		a.Notef("  saved to %s", r.Saved)
	}
}
