package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client/author"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

func (a *app) channelCommand() *cobra.Command {
	var next api.Channel
	set := a.channelChange(&cobra.Command{
		Use:   "set NAME CHANNEL VERSION",
		Short: "Point a channel at a version, with another on trial for some projects",
		Long: `Point a channel at a version. With --canary, that share of the projects on the
channel gets another version when they update. Raising it only ever adds projects.`,
		Example: "  skillpkg channel set finance/summary stable 2.1.0 --canary 2.2.0 --percent 10",
		Args:    cobra.ExactArgs(3),
		PreRun: func(_ *cobra.Command, args []string) {
			next.Version, next.Canary = strings.TrimPrefix(args[2], "v"), strings.TrimPrefix(next.Canary, "v")
		},
	}, func(old api.Channel) (api.Channel, error) { return author.SetChannel(old, next), nil })
	set.Flags().StringVar(&next.Canary, "canary", "", "the `VERSION` on trial")
	set.Flags().IntVar(&next.Percent, "percent", 0, "give the canary to `N` projects in a hundred")
	set.MarkFlagsRequiredTogether("canary", "percent")
	two := cobra.ExactArgs(2)
	return group("channel", "Roll a version out to some projects first", set,
		a.channelChange(&cobra.Command{Use: "promote NAME CHANNEL", Short: "Give everyone the canary", Args: two}, author.Promote),
		a.channelChange(&cobra.Command{Use: "rollback NAME CHANNEL", Short: "Drop the canary or, with none, return to the previous version", Args: two}, author.RollBack),
		a.channelChange(&cobra.Command{Use: "remove NAME CHANNEL", Short: "Delete a channel", Args: two}, func(api.Channel) (api.Channel, error) { return api.Channel{}, nil }),
		a.channelChange(&cobra.Command{Use: "list NAME", Short: "Show a skill's channels", Args: cobra.ExactArgs(1)}, nil))
}

// channelChange makes a command that applies change, if any, to a channel, and prints the skill's channels.
func (a *app) channelChange(cmd *cobra.Command, change func(api.Channel) (api.Channel, error)) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, err := skill.ParseName(args[0])
		if err != nil {
			return fault.Usage.New("%w", err)
		}
		namespace, _ := skill.Split(name)
		registry, err := a.connect(namespace)
		if err != nil {
			return err
		}
		channels, err := registry.Channels(cmd.Context(), name)
		if err != nil || change == nil {
			return a.printChannels(name, channels, err)
		}
		old, exists := channels[args[1]]
		if !exists && cmd.Name() != "set" {
			return fault.NotFound.New("%s has no channel %q", name, args[1])
		}
		next, err := change(old)
		if err != nil {
			return fmt.Errorf("%s@%s: %w", name, args[1], err)
		}
		if err := registry.SetChannel(cmd.Context(), api.ChannelChange{Skill: name, Name: args[1], Channel: next}); err != nil {
			return err
		}
		channels, err = registry.Channels(cmd.Context(), name)
		return a.printChannels(name, channels, err)
	}
	a.registryFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) printChannels(name string, channels map[string]api.Channel, err error) error {
	list := []api.ChannelChange{}
	var rows [][]console.Styled
	for _, channel := range slices.Sorted(maps.Keys(channels)) {
		c, canary := channels[channel], ""
		if c.Canary != "" {
			canary = fmt.Sprintf("%s for %d%%", c.Canary, c.Percent)
		}
		list = append(list, api.ChannelChange{Skill: name, Name: channel, Channel: c})
		rows = append(rows, []console.Styled{console.Bold(name + "@" + channel), console.Plain(c.Version), console.Yellow(canary)})
	}
	switch {
	case err != nil || a.json:
		return a.jsonUnless(err, list)
	case len(rows) == 0:
		a.Notef("%s has no channels", name)
	default:
		a.Table([]string{"CHANNEL", "VERSION", "CANARY"}, rows)
	}
	return nil
}
