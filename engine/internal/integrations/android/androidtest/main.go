package androidtest

import (
	"bufio"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"belay/engine/internal/integrations/android/adb"
)

// Main takes over and exits if the test binary was started as one of the SDK's programs.
func Main() {
	program := map[string]func(context.Context, []string) error{
		"emulator": emulator, "sdkmanager": installer, "avdmanager": virtuals, "android": androidCLI,
	}[filepath.Base(os.Args[0])]
	if program == nil {
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	err := program(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	os.Exit(0)
}

// emulator runs a Phone, and writes what it went through to the file "history" in the device's folder.
// A file "fatal" there makes it die, and a file "stuck" keeps it from booting.
func emulator(ctx context.Context, args []string) error {
	name := after(args, "-avd")
	dir := filepath.Join(os.Getenv("ANDROID_AVD_HOME"), name+".avd")
	if why, err := os.ReadFile(filepath.Join(dir, "fatal")); err == nil {
		return errors.New(string(why))
	}
	phone := NewPhone()
	phone.inside.Booting = 2
	phone.inside.Properties["ro.boot.qemu.avd_name"] = name
	if _, err := os.Stat(filepath.Join(dir, "stuck")); err == nil {
		phone.inside.Properties["sys.boot_completed"] = ""
	}
	console, _ := strconv.Atoi(after(args, "-port"))
	if err := phone.listen(fmt.Sprint("127.0.0.1:", console+1)); err != nil {
		return err
	}
	_, _ = adb.At(os.Getenv).Ask(ctx, fmt.Sprint("host:emulator:", console+1)) // this has no answer
	<-ctx.Done()
	return write(filepath.Join(dir, "history"), strings.Join(args, " ")+"\nshut down\n")
}

// installer is sdkmanager, which exits with 0 whatever it skips.
func installer(ctx context.Context, args []string) error {
	root := strings.TrimPrefix(args[0], "--sdk_root=")
	if _, err := os.Stat(filepath.Join(root, "cmdline-tools/latest/bin/android")); err == nil {
		return androidCLI(ctx, args)
	}
	hashes, _ := os.ReadFile(filepath.Join(root, "licenses/android-sdk-license"))
	if !slices.Contains(strings.Fields(string(hashes)), fmt.Sprintf("%x", sha1.Sum([]byte(Licence)))) {
		fmt.Print("License android-sdk-license:\n" + Licence + "\nAccept? (y/N): ")
		if answer, _ := bufio.NewReader(os.Stdin).ReadString('\n'); answer != "y\n" {
			fmt.Println("Skipping following packages as the license is not accepted")
			return nil
		}
	}
	for _, pkg := range args[2:] {
		fmt.Printf("[=========          ] 25%% Downloading %s.zip...   \r", pkg)
		switch pkg {
		case "platforms;broken":
			fmt.Println("\nWarning: An error occurred while preparing SDK package: No space left on device.")
		case "platforms;slow":
			<-ctx.Done()
		default:
			if err := unpack(root, pkg); err != nil {
				return err
			}
		}
	}
	return nil
}

// androidCLI asks about no licence. It leaves a file "metrics" in the SDK unless it is told to send none.
func androidCLI(_ context.Context, args []string) error {
	root := os.Getenv("ANDROID_HOME")
	if !slices.Contains(args, "--no-metrics") {
		return write(filepath.Join(root, "metrics"), "")
	}
	for _, pkg := range args[slices.Index(args, "install")+1:] {
		if strings.Contains(pkg, ";") {
			return errors.New("Package " + pkg + " not found")
		}
		if err := unpack(root, pkg); err != nil {
			return err
		}
	}
	return nil
}

// virtuals is avdmanager.
func virtuals(_ context.Context, args []string) error {
	home := os.Getenv("ANDROID_AVD_HOME")
	name := after(args, "--name")
	if _, err := os.Stat(home); err != nil {
		return nil // the real one would put the device somewhere else
	}
	if args[0] == "delete" {
		return errors.Join(os.RemoveAll(filepath.Join(home, name+".avd")), os.Remove(filepath.Join(home, name+".ini")))
	}
	if profile := after(args, "--device"); !strings.HasPrefix(profile, "pixel") {
		return errors.New("Error: No device found matching --device " + profile)
	}
	return makeVirtual(home, name, after(args, "--package"))
}
