package main

import (
	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client/cache"
	"github.com/skillpkg/skillpkg/internal/console"
)

func (a *app) cacheCommand() *cobra.Command {
	dir := &cobra.Command{
		Use:   "dir",
		Short: "Print the cache's folder",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			dir, err := a.settings.CacheDir()
			if err != nil || a.json {
				return a.jsonUnless(err, map[string]string{"dir": dir})
			}
			a.Printf("%s", dir)
			return nil
		},
	}
	a.jsonFlag(dir)
	clean := &cobra.Command{
		Use:   "clean",
		Short: "Delete the cached skills; installed ones stay",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			dir, err := a.settings.CacheDir()
			if err != nil {
				return err
			}
			c := cache.Open(dir)
			defer c.Close()
			count, size, err := c.Clean()
			a.Notef("Deleted %s, %.1f MiB", console.Count(count, "artifact"), float64(size)/(1<<20))
			return err
		},
	}
	return group("cache", "Find or empty the download cache", dir, clean)
}
