package chromium

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/run/launch"
)

// noProxy is a proxy whose name never resolves. The browser's own traffic (updates, sign-in, clock checks),
// which no set of switches fully stops, is sent to it, while the pages' context has the session's proxy.
const noProxy = "no-background-traffic.invalid"

var disabledFeatures = []string{
	// These load an address ahead of time, or another one than was asked for.
	"Prerender2", "HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable",
	// These share a document or a process that must be one view's alone.
	"BackForwardCache", "ProcessPerSiteUpToMainFrameThreshold",
	// These hold input or tasks back so that a person sees no flicker.
	"PaintHolding", "DeferRendererTasksAfterInput",
	// This builds a new frame and compositor for each document of one site, which slows every load.
	"RenderDocument",
	// These serve the browser's own interface.
	"AutofillServerCommunication", "MediaRouter", "OptimizationHints", "Translate",
	// These draw its toolbar and address box as web pages, which nobody sees and each load would draw again.
	"InitialWebUI", "WebUIReloadButton", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI",
}

func arguments(dir string) []string {
	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + dir, "--no-startup-window", "--no-first-run",
		// Nothing bypasses the proxy: no name is looked up here, and nothing is sent over UDP.
		"--proxy-server=" + noProxy, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic",
		"--webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--force-webrtc-ip-handling-policy=disable_non_proxied_udp", // the same, as the headless shell names it
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-breakpad",
		"--disable-extensions", "--disable-component-extensions-with-background-pages", "--disable-default-apps",
		"--disable-field-trial-config", "--disable-features=" + strings.Join(disabledFeatures, ","),
		"--disable-background-timer-throttling", "--disable-renderer-backgrounding",
		"--disable-backgrounding-occluded-windows",
		"--disable-ipc-flooding-protection", "--disable-hang-monitor", "--allow-pre-commit-input",
		"--disable-smooth-scrolling",
		"--password-store=basic", "--use-mock-keychain", "--deny-permission-prompts", "--mute-audio",
		"--hide-scrollbars",
		// A development server has a self-signed certificate, and nobody can come between it and the browser.
		"--allow-insecure-localhost",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root with its sandbox
	}
	return args
}

// Find returns the user's Chromiums and Chromes, in the order in which to try them: only chosen, if that is set.
func Find(launcher *launch.Launcher, chosen string) (found []string, err error) {
	candidates := []string{chosen}
	if chosen == "" {
		candidates = []string{
			"chromium", "chromium-browser", "google-chrome", "google-chrome-stable",
			"/Applications/Chromium.app/Contents/MacOS/Chromium",
			"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
		}
	}
	for _, name := range candidates {
		if filepath.IsAbs(name) {
			if _, err := os.Stat(name); err == nil {
				found = append(found, name)
			}
		} else if program, err := launcher.LookPath(name); err == nil {
			found = append(found, program)
		}
	}
	if found != nil {
		return found, nil
	}
	if chosen != "" {
		return nil, fault.Unsupported.Errorf(
			"BELAY_BROWSER names %s, which does not exist; ask the owner to correct it", chosen)
	}
	return nil, fault.Unsupported.Errorf(
		"no browser was found; ask the owner to install Chromium or Chrome, or to name one in BELAY_BROWSER")
}

// start runs the browser with its profile and its error output in dir. It reads commands on descriptor 3
// and answers on 4, so there is no port that another program could reach.
func start(life context.Context, launcher *launch.Launcher, program, dir string) (*launch.Process, *pipe, error) {
	complaints, err := os.Create(filepath.Join(dir, stderrFile))
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = complaints.Close() }()
	commands, out, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = commands.Close() }()
	in, replies, err := os.Pipe()
	if err != nil {
		_ = out.Close()
		return nil, nil, err
	}
	defer func() { _ = replies.Close() }()
	connection := &pipe{in: in, out: out, ended: make(chan struct{}), waiting: map[int64]chan message{}}
	process, err := launcher.Start(life, launch.Spec{
		Place: launch.Outside, Argv: append([]string{program}, arguments(dir)...), Dir: dir,
		Env:    []string{"XDG_CONFIG_HOME=" + dir}, // or crash reports go into the user's own profile
		Stderr: complaints, Files: []*os.File{commands, replies},
	})
	if err != nil {
		connection.close()
	}
	return process, connection, err
}

const stderrFile = "stderr.log"
