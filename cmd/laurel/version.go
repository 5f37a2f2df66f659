package main

import (
	"fmt"

	"github.com/laurel/laurel"
)

type version struct{}

func (version) Run() error {
	_, err := fmt.Println("laurel", laurel.Version)
	return err
}
