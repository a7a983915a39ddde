package cli

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"salve/internal/host"
)

const (
	askPasswordFlag     = "ask-sudo-password"
	passwordCommandFlag = "sudo-password-command"
)

// addSudoFlags is for each command that connects to hosts, since no run stores them.
func addSudoFlags(cmd *cobra.Command) {
	cmd.Flags().BoolP(askPasswordFlag, "K", false, "ask for the password that sudo wants on the hosts")
	cmd.Flags().String(passwordCommandFlag, "", "`COMMAND`, run here, that prints the sudo password of $SALVE_HOST")
}

// supplySudoPassword puts the way to the password into the command's context.
func supplySudoPassword(cmd *cobra.Command, voice *voice) error {
	ask, _ := cmd.Flags().GetBool(askPasswordFlag)
	if !ask {
		if err := applyUserSetting(cmd, passwordCommandFlag); err != nil {
			return err
		}
	}
	switch command := strings.TrimSpace(cmd.Flag(passwordCommandFlag).Value.String()); {
	case ask:
		password, err := askForPassword(cmd.Context(), voice)
		cmd.SetContext(host.WithSudoPassword(cmd.Context(), func(context.Context, string) (string, error) { return password, nil }))
		return err
	case command != "":
		cmd.SetContext(host.WithSudoPassword(cmd.Context(), host.PasswordCommand(command)))
	}
	return nil
}

// applyUserSetting is [applyUserSettings] for one flag that takes a text.
func applyUserSetting(cmd *cobra.Command, name string) error {
	flag := cmd.Flag(name)
	if text := os.Getenv(variableName(name)); text != "" && !flag.Changed {
		return setFlag(flag, []string{text})
	}
	path := userSettingsPath()
	if flag.Changed || path == "" {
		return nil
	}
	entries, err := readSettings(path)
	for _, e := range entries {
		if e.name == name && err == nil {
			_, err = e.apply(cmd.Flags())
		}
	}
	return err
}

func askForPassword(ctx context.Context, voice *voice) (string, error) {
	terminal := int(os.Stdin.Fd())
	echoing, err := term.GetState(terminal)
	if err != nil {
		return "", withHint(errors.New("--"+askPasswordFlag+" needs a terminal"), "use --%s", passwordCommandFlag)
	}
	voice.progress.print("sudo password: ")
	defer voice.progress.print("\n")
	var password []byte
	ended := make(chan error, 1)
	go func() {
		var err error
		password, err = term.ReadPassword(terminal)
		ended <- err
	}()
	select {
	case err := <-ended:
		return string(password), err
	case <-ctx.Done():
		return "", errors.Join(ctx.Err(), term.Restore(terminal, echoing))
	}
}
