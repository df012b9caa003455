package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/resolver/version"
)

func (a *app) yankCommand() *cobra.Command {
	return a.statusCommand(api.Yank, "yanked", "Keep new installs from picking a version",
		"Lockfiles that have it keep working, with a warning.", "it rounds totals wrongly")
}

func (a *app) revokeCommand() *cobra.Command {
	return a.statusCommand(api.Revoke, "revoked", "Refuse a harmful version everywhere, for good",
		"Lockfiles, caches and vendor folders that have it stop working. This cannot be undone.", "it leaks the API token")
}

func (a *app) deprecateCommand() *cobra.Command {
	return a.statusCommand(api.Deprecate, "deprecated", "Warn those who install a version",
		"It is still picked and installed.", "use finance/report instead")
}

func (a *app) statusCommand(action api.Action, done, short, long, example string) *cobra.Command {
	change := api.StatusChange{Action: action}
	cmd := &cobra.Command{
		Use:     string(action) + " NAME@VERSION --reason TEXT",
		Short:   short,
		Long:    short + ".\n\n" + long + "\nNeeds a token that may publish in the namespace.",
		Example: fmt.Sprintf("  skillpkg %s finance/summary@2.1.0 --reason %q", action, example),
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, exact, err := parseRelease(cmd, args[0])
			if err != nil {
				return err
			}
			if change.Name, change.Version = name, exact.String(); !change.Undo && strings.TrimSpace(change.Reason) == "" {
				return fault.Hint(fault.Usage.New("%s needs a reason, which users will see", action), "add --reason %q", example)
			}
			namespace, _ := skill.Split(change.Name)
			registry, err := a.connect(namespace)
			if err != nil {
				return err
			}
			report, err := registry.SetStatus(cmd.Context(), change)
			if err != nil || a.json {
				return a.jsonUnless(err, report)
			}
			a.printStatusReport(report, done, change.Undo)
			return nil
		},
	}
	cmd.Flags().StringVar(&change.Reason, "reason", "", "the `TEXT` that users see")
	if action != api.Revoke {
		cmd.Flags().BoolVar(&change.Undo, "undo", false, "take it back")
	}
	a.registryFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

// parseRelease reads NAME@VERSION. The version may have its tag's "v".
func parseRelease(cmd *cobra.Command, arg string) (name string, exact version.Version, err error) {
	typed, number, _ := strings.Cut(arg, "@")
	if name, err = skill.ParseName(typed); err != nil {
		return "", exact, fault.Usage.New("%w", err)
	}
	if exact, err = version.Parse(strings.TrimPrefix(number, "v")); err != nil {
		return "", exact, fault.Hint(fault.Usage.New("%s needs one exact version, as in %s@1.2.3", cmd.Name(), name), "`skillpkg info %s` lists them", name)
	}
	return name, exact, nil
}

func (a *app) printStatusReport(r *api.StatusReport, done string, undone bool) {
	release := console.Bold(r.Name + "@" + r.Version)
	if undone {
		a.Printf("%s is no longer %s", release, done)
	}
	for _, s := range [][2]string{{"revoked", r.Revoked}, {"yanked", r.Yanked}, {"deprecated", r.Deprecated}} {
		if s[1] != "" {
			a.Printf("%s is %s: %s", release, s[0], s[1])
		}
	}
	if len(r.SameContent) > 0 {
		err := fault.Detail(fmt.Errorf("the same files are still served as %s", console.Count(len(r.SameContent), "other version")), r.SameContent...)
		a.Warn(fault.Hint(err, "if the files are at fault, revoke each: skillpkg revoke %s --reason TEXT", r.SameContent[0]))
	}
}

// markedVersions returns a skill's versions, each with its status if it has one.
func markedVersions(info *api.Info) []string {
	marked := make([]string, len(info.Versions))
	for i, v := range info.Versions {
		marked[i] = v
		if word, _ := info.Statuses[v].Gravest(); word != "" {
			marked[i] += " (" + word + ")"
		}
	}
	return marked
}
