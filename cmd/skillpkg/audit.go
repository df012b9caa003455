package main

import (
	"bytes"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/internal/audit"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/finding"
)

func (a *app) auditCommand() *cobra.Command {
	var offline, strict bool
	var waive client.Waiver
	format := finding.Text
	cmd := &cobra.Command{
		Use:   "audit [PATH]",
		Short: "Scan skills for hidden text, risky commands, secrets and withdrawn versions",
		Long: `Scan the project's locked skills, or every skill in the folder PATH.

The exit code is 3 for a blocking finding or a revoked version.
A clean scan is no proof that a skill is safe.`,
		Example: "  skillpkg audit\n  skillpkg audit ./skills --strict --format sarif",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			result := &client.Audit{}
			switch {
			case len(args) == 0:
				var p *client.Project
				if p, err = a.project(); err != nil {
					return fault.Hint(err, "to scan a folder of skills: skillpkg audit PATH")
				}
				result, err = p.Audit(cmd.Context(), offline, waive)
			case len(waive.Fingerprints) > 0 || a.global:
				err = fault.Usage.New("--waive and --global are for a project, and take no PATH")
			default:
				result.Findings, result.Skills, err = audit.Folder(cmd.Context(), args[0])
			}
			if err != nil {
				return err
			}
			a.printWarnings(result.Warnings)
			if a.json {
				format = finding.JSON
			}
			if err := finding.Print(a.Console, format, "skillpkg audit", result.Findings); err != nil {
				return err
			}
			a.Notef("Audited %s: %d blocking, %s, %s", console.Count(result.Skills, "skill"), finding.Count(result.Findings, finding.Block),
				console.Count(finding.Count(result.Findings, finding.Warning), "warning"), console.Count(finding.Count(result.Findings, finding.Note), "note"))
			return result.Err(strict)
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	cmd.Flags().Var(&format, "format", "print text, json or sarif")
	waiveFlags(cmd, &waive)
	offlineFlag(cmd, &offline)
	a.globalFlag(cmd)
	a.jsonFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("json", "format")
	return cmd
}

func waiveFlags(cmd *cobra.Command, waive *client.Waiver) {
	cmd.Flags().StringSliceVar(&waive.Fingerprints, "waive", nil, "accept the audit finding with this `FINGERPRINT`, in skillpkg.toml (repeatable)")
	cmd.Flags().StringVar(&waive.Reason, "reason", "", "the `TEXT` that says why the waived finding is harmless")
}

func (a *app) sbomCommand() *cobra.Command {
	var offline bool
	cmd := &cobra.Command{
		Use:     "sbom",
		Short:   "Print the locked skills as a CycloneDX bill of materials",
		Example: "  skillpkg sbom > skills.cdx.json",
		Args:    cobra.NoArgs,
		RunE: a.inProject(func(cmd *cobra.Command, p *client.Project, _ []string) error {
			project, err := p.SBOM(cmd.Context(), offline)
			if err != nil {
				return err
			}
			var document bytes.Buffer
			if err := project.Write(&document); err != nil {
				return err
			}
			return a.JSON(json.RawMessage(document.Bytes()))
		}),
	}
	offlineFlag(cmd, &offline)
	a.globalFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}
