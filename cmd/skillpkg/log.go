package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
)

func (a *app) logCommand() *cobra.Command {
	var q api.LogQuery
	var since string
	cmd := &cobra.Command{
		Use:     "log",
		Short:   "Show a registry's audit log, newest first",
		Long:    "Show who changed what in a registry, newest first. An admin sees the namespaces that they manage.",
		Example: "  skillpkg log --namespace finance --since 7d\n  skillpkg log --action token --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if q.Since, err = parseSince(since); err != nil {
				return err
			}
			registry, err := a.connect(q.Namespace)
			if err != nil {
				return err
			}
			page, err := registry.AuditLog(cmd.Context(), q)
			if err != nil {
				return err
			}
			if page.Next != 0 {
				defer a.Notef("There are older entries: add --before %d", page.Next)
			}
			if a.json {
				return a.JSON(page.Entries)
			} else if len(page.Entries) == 0 {
				a.Notef("No entries.")
				return nil
			}
			var rows [][]console.Styled
			for _, e := range page.Entries {
				rows = append(rows, []console.Styled{
					console.Dim(e.Time.Local().Format(time.DateTime)), console.Plain(e.Actor), console.Bold(e.Action), console.Plain(e.Subject), console.Plain(e.Detail),
				})
			}
			a.Table([]string{"WHEN", "WHO", "ACTION", "SUBJECT", "DETAIL"}, rows)
			return nil
		},
	}
	cmd.Flags().StringVar(&q.Namespace, "namespace", "", "only in this `NAMESPACE`")
	cmd.Flags().StringVar(&q.Actor, "actor", "", "only by the token with this `NAME` or id")
	cmd.Flags().StringVar(&q.Action, "action", "", "only this `ACTION`, such as token.create, or token for all of its kind")
	cmd.Flags().StringVar(&q.Subject, "subject", "", "only about this `SUBJECT`, such as finance/summary")
	cmd.Flags().StringVar(&since, "since", "", "only since this `TIME`: 7d, 2026-03-01, or RFC 3339")
	cmd.Flags().Int64Var(&q.Before, "before", 0, "only before the entry with this `ID`")
	cmd.Flags().IntVar(&q.Limit, "limit", 50, "show at most `N` entries, up to 1000")
	a.registryFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func parseSince(typed string) (time.Time, error) {
	if typed == "" {
		return time.Time{}, nil
	} else if age, ok := manifest.ParseAge(typed); ok {
		return time.Now().Add(-age), nil
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if t, err := time.ParseInLocation(layout, typed, time.Local); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fault.Usage.New("--since is %q, not a duration such as 7d or a date such as 2026-03-01", typed)
}
