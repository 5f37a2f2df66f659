package main

import (
	"context"
	"fmt"

	"github.com/laurel/laurel"
)

func (c *restore) fromMirror(ctx context.Context) error {
	rebuilt, err := laurel.RestoreMirror(ctx, c.Source, c.Data)
	if err != nil {
		return err
	}
	fmt.Println(printable(fmt.Sprintf("Restored %s and %s, with %s, into %s.",
		counted(rebuilt.Boards, "board"), counted(rebuilt.SortedSets, "sorted set"), counted(rebuilt.Rows, "row"), c.Data)))
	if rebuilt.Missing > 0 {
		remark("The mirror had only the top of open periods and sorted sets, and lacks %s below that.", counted(rebuilt.Missing, "row"))
	}
	if !rebuilt.History {
		remark("A Redis mirror has no past periods, so windows now hold only the current one.")
	}
	remark("No mirror has hidden members, sealed copies, publications, submission IDs, profiles, expiry times or other keys.")
	remark("Repeat any erasure that came after the mirror's last update, with LB.ERASE.")
	return nil
}
