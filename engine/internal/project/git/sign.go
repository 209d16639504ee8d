package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/shell"

	"belay/engine/internal/run/launch"
)

const maxCommitText = 16 << 20

// signerScript is the signing program of the Git in the sandbox, which has no key. It passes the commit's text to
// Belay, and prints the signature that comes back as GnuPG would. Git stores any kind of signature in the same way.
const signerScript = `#!/bin/sh
{ command -p cat; printf '\000'; } >&3
signature=$(command -p cat <&4)
[ -n "$signature" ] || exit 1
printf '%s\n' "$signature"
printf '\n[GNUPG:] SIG_CREATED \n' >&2
`

// runSigning runs a step that makes a commit, and has the owner's signer sign that one commit outside the sandbox.
func (w *Writer) runSigning(ctx context.Context, s step) error {
	request, requestEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer request.Close() //nolint:errcheck // only read
	replyEnd, reply, err := os.Pipe()
	if err != nil {
		return errors.Join(err, requestEnd.Close())
	}
	signing, cancel := context.WithCancel(ctx)
	var signer sync.WaitGroup
	var failed error
	signer.Go(func() {
		defer reply.Close() //nolint:errcheck // Git fails without the signature
		text, err := bufio.NewReader(io.LimitReader(request, maxCommitText)).ReadString(0)
		if err != nil {
			return // Git did not get that far
		}
		var signature string
		signature, failed = w.repo.sign(signing, strings.TrimSuffix(text, "\x00"))
		_, _ = reply.WriteString(signature)
	})
	s.files = []*os.File{requestEnd, replyEnd}
	err = w.run(ctx, s)
	cancel()
	_, _, _ = requestEnd.Close(), replyEnd.Close(), request.Close()
	signer.Wait()
	if err != nil && failed != nil && ctx.Err() == nil {
		return fmt.Errorf("the commit could not be signed: %w", failed)
	}
	return err
}

// sign returns the signature of a commit's text, made as Git would make it under this config.
func (r *Repo) sign(ctx context.Context, text string) (string, error) {
	header, _, _ := strings.Cut(text, "\n\n")
	_, committer, found := strings.Cut(header, "\ncommitter ")
	if !found || !strings.HasPrefix(header, "tree ") {
		return "", errors.New("only commits are signed")
	}
	format := cmp.Or(r.config.get("gpg.format"), "openpgp")
	program, known := map[string]string{"openpgp": "gpg", "x509": "gpgsm", "ssh": "ssh-keygen"}[format]
	if !known {
		return "", fmt.Errorf("gpg.format is %q, and not openpgp, x509 or ssh", format)
	}
	for _, s := range r.config {
		if s.key == "gpg."+format+".program" || s.key == "gpg.program" && format == "openpgp" {
			program = r.expand(s.value)
		}
	}
	key := r.config.get("user.signingkey")
	if format == "ssh" {
		return r.signWithSSH(ctx, program, key, text)
	}
	committer = committer[:strings.IndexByte(committer, '>')+1]
	return r.runSigner(ctx, text, program, "--status-fd=2", "-bsau", cmp.Or(key, committer))
}

func (r *Repo) signWithSSH(ctx context.Context, program, key, text string) (string, error) {
	key, err := r.sshKey(ctx, key)
	if err != nil {
		return "", err
	}
	folder, err := r.scratchFolder()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder) //nolint:errcheck // the next engine clears what is left
	keyFile := r.expand(key)
	textFile := filepath.Join(folder, "commit")
	if startsWithAny(key, "key::", "ssh-") { // the public key itself, whose private half an agent holds
		keyFile = filepath.Join(folder, "key")
		err = os.WriteFile(keyFile, []byte(strings.TrimPrefix(key, "key::")), 0o600)
	}
	if err := errors.Join(err, os.WriteFile(textFile, []byte(text), 0o600)); err != nil {
		return "", err
	}
	if _, err := r.runSigner(ctx, "", program, "-Y", "sign", "-n", "git", "-f", keyFile, textFile); err != nil {
		return "", err
	}
	signature, err := os.ReadFile(textFile + ".sig")
	return string(signature), err
}

// sshKey returns the key that is set, or else the first that gpg.ssh.defaultKeyCommand prints.
func (r *Repo) sshKey(ctx context.Context, key string) (string, error) {
	if key != "" {
		return key, nil
	}
	argv, err := shell.Fields(r.config.get("gpg.ssh.defaultkeycommand"), func(string) string { return "" })
	if err != nil || len(argv) == 0 {
		return "", errors.New("user.signingKey is not set")
	}
	keys, err := r.runSigner(ctx, "", argv...)
	key, _, _ = strings.Cut(keys, "\n")
	return "key::" + strings.TrimPrefix(key, "key::"), err
}

func (r *Repo) runSigner(ctx context.Context, input string, argv ...string) (string, error) {
	out := &limitedText{limit: maxCommitText}
	complaint := &outputTail{}
	exit, err := r.Launcher.Run(ctx, launch.Spec{
		Scope: r.Scope, Place: launch.Outside, Argv: argv, Dir: r.Top, Env: slices.Clone(neverAsk),
		Stdin: strings.NewReader(input), Stdout: out, Stderr: complaint,
	})
	if err == nil && exit.Code != 0 {
		return "", fmt.Errorf("%s exited with %d: %s", argv[0], exit.Code, strings.TrimSpace(complaint.String()))
	}
	return out.text.String(), err
}
