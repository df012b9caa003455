package main

import "github.com/spf13/cobra"

type commandGroup struct {
	title    string
	commands []*cobra.Command
}

// commands lists every command, as help shows them.
func (a *app) commands() []commandGroup {
	return []commandGroup{
		{"Projects", []*cobra.Command{
			a.initCommand(),
			a.installCommand(),
			a.removeCommand(),
			a.updateCommand(),
			a.outdatedCommand(),
			a.listCommand(),
			a.treeCommand(),
			a.whyCommand(),
			a.vendorCommand(),
			a.patchCommand(),
			a.importCommand(),
			a.registryCommand(),
			a.cacheCommand(),
			a.agentsCommand(),
		}},
		{"Finding", []*cobra.Command{
			a.searchCommand(),
			a.infoCommand(),
			a.diffCommand(),
		}},
		{"Trust", []*cobra.Command{
			a.verifyCommand(),
			a.trustCommand(),
			a.auditCommand(),
			a.sbomCommand(),
		}},
		{"Authors", []*cobra.Command{
			a.newCommand(),
			a.lintCommand(),
			a.evalCommand(),
			a.publishCommand(),
			a.keygenCommand(),
			a.signCommand(),
			a.yankCommand(),
			a.revokeCommand(),
			a.deprecateCommand(),
			a.channelCommand(),
		}},
		{"Agents", []*cobra.Command{
			a.promptCommand(),
			a.mcpCommand(),
			a.runCommand(),
			a.taskCommand(),
			a.statsCommand(),
		}},
		{"Operators", []*cobra.Command{
			a.loginCommand(),
			a.logoutCommand(),
			a.repoCommand(),
			a.namespaceCommand(),
			a.tokenCommand(),
			a.logCommand(),
			a.pushCommand(),
		}},
	}
}
