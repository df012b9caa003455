package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/internal/console"
)

func (a *app) treeCommand() *cobra.Command {
	return a.graphCommand(&cobra.Command{Use: "tree [NAME]...", Short: "Show what each skill needs"}, (*client.Project).Tree, "")
}

func (a *app) whyCommand() *cobra.Command {
	return a.graphCommand(&cobra.Command{Use: "why NAME...", Short: "Show what needs a skill", Args: cobra.MinimumNArgs(1)}, (*client.Project).Why, "needed by ")
}

func (a *app) graphCommand(cmd *cobra.Command, graph func(*client.Project, context.Context, []string) ([]*client.Node, error), edge string) *cobra.Command {
	cmd.ValidArgsFunction = a.completeSkills
	cmd.RunE = a.inProject(func(cmd *cobra.Command, p *client.Project, names []string) error {
		roots, err := graph(p, cmd.Context(), names)
		if err != nil || a.json {
			return a.jsonUnless(err, roots)
		}
		for _, root := range roots {
			a.printNode(root, "", "", edge)
		}
		return nil
	})
	a.globalFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) printNode(n *client.Node, lead, indent, edge string) {
	note := ""
	if n.Direct && edge != "" {
		note = " (skillpkg.toml asks for " + cmp.Or(n.Range, "it") + ")"
	}
	if n.Repeated {
		note += " (see above)"
	}
	a.Printf("%s%s %s%s", console.Dim(lead), console.Bold(n.Name), n.Version, console.Dim(note))
	for i, branch := range n.Branches {
		if i == len(n.Branches)-1 {
			a.printNode(branch, indent+"└── "+edge, indent+"    ", edge)
		} else {
			a.printNode(branch, indent+"├── "+edge, indent+"│   ", edge)
		}
	}
}
