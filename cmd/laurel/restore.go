package main

import (
	"context"
	"fmt"

	"github.com/laurel/laurel/internal/backup"
	"github.com/laurel/laurel/internal/journal"
	"github.com/laurel/laurel/internal/mirror"
)

type restore struct {
	Source string `arg:"" help:"A backup's file or S3 object, or a folder or s3://bucket/prefix, whose newest is used, or a mirror's URL."`
	Data   string `default:"${data}" help:"The data folder to make. It must be new or empty."`
}

func (c *restore) Run() error {
	ctx, stop := interruptible()
	defer stop()
	if mirror.IsURL(c.Source) {
		return c.fromMirror(ctx)
	}
	return c.fromBackup(ctx)
}

func (c *restore) fromBackup(ctx context.Context) error {
	var progress steps
	restored, err := backup.Restore(ctx, c.Source, journal.Options{Dir: c.Data}, progress.next)
	if progress.end(); err != nil {
		return err
	}
	fmt.Println(printable(fmt.Sprintf("Restored %s into %s.", restored.Path, c.Data)))
	if restored.Rival != "" {
		remark("That is the newest, but another data folder has backups there too, up to %s. If you meant that one, name it.", restored.Rival)
	}
	remark("Members who were erased after this backup was taken are back. Repeat those erasures with LB.ERASE before you serve players.")
	return nil
}
