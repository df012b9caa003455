package installer

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// A Backup says where a folder of the user's went.
type Backup struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// backUp moves path to the backups, or copies it there from another mount.
func (c *commit) backUp(path string) (moved bool, err error) {
	parent := c.w.path(backupDir)
	from := path
	if moved = sameMount(c.w.path(""), filepath.Dir(path)); !moved {
		// By way of staging, so that a backup is whole or absent.
		if from, err = c.w.scratch(parent); err == nil {
			err = copyAll(path, from)
		}
		if err != nil {
			return false, fmt.Errorf("making a backup: %w", err)
		}
	}
	if err := c.mkdirs(parent); err != nil {
		return false, err
	}
	dir, err := os.MkdirTemp(parent, time.Now().Format("20060102-150405-"))
	if err != nil {
		return false, err
	}
	c.undo = append(c.undo, func() error { return os.Remove(dir) })
	to := filepath.Join(dir, filepath.Base(path))
	c.backups = append(c.backups, Backup{path, to})
	return moved, c.move(from, to)
}

// copyAll copies a file, link or folder. Unlike os.CopyFS, it keeps private files private.
func copyAll(from, to string) error {
	info, err := os.Lstat(from)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return copyFile(from, to, info.Mode().Perm())
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case !info.IsDir():
		return fmt.Errorf("%s is no file, folder or link", from)
	}
	entries, err := os.ReadDir(from)
	if err == nil {
		err = os.Mkdir(to, info.Mode().Perm()|0o700)
	}
	for _, e := range entries {
		if err == nil {
			err = copyAll(filepath.Join(from, e.Name()), filepath.Join(to, e.Name()))
		}
	}
	return err
}

func copyFile(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	f, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, source)
	return errors.Join(err, f.Sync(), f.Close()) // the original is about to go
}
