package main

import (
	"context"
	"errors"
	"os"

	"belay/bridge/selftest"
)

func runSelfTest(ctx context.Context) error {
	if asJSON {
		return errors.New("--self-test prints only a table; a script can use its exit code")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return selftest.Run(ctx, os.Stdout, selftest.Options{Program: self})
}
