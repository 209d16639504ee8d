package androidtest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Display is the id of a foldable's lit display.
const Display = "4619827259835644673"

// run is the phone's programs.
func (in *Inside) run(argv []string, input io.Reader) (string, error) {
	line := strings.Join(argv, " ")
	last := argv[len(argv)-1]
	is := func(command string) bool { return strings.HasPrefix(line, command) }
	switch {
	case is("getprop "):
		return in.Properties[last] + "\n", nil
	case is("cat "):
		if text, ok := in.Files[last]; ok {
			return text, nil
		}
		return "", errors.New("cat: No such file or directory")
	case is("rm -f "):
		delete(in.Files, last)
	case is("uiautomator dump ") && in.DumpError != "":
		return in.DumpError + "\n", nil
	case is("uiautomator dump "):
		in.Files[last] = `<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation="0">` +
			in.Views + "</hierarchy>"
		return "UI hierchary dumped to: " + last + "\n", nil
	case is("dumpsys window"):
		return in.windows(), nil
	case is("am get-current-user"):
		return fmt.Sprintln(in.User), nil
	case is("dumpsys display"):
		return "  mViewports=[DisplayViewport{type=INTERNAL, valid=true, isActive=false, displayId=3, " +
			"uniqueId='local:1'}, " +
			"DisplayViewport{type=INTERNAL, valid=true, isActive=true, displayId=0, uniqueId='local:" + Display +
			"'}]\n", nil
	case is("screencap -p") && in.Foldable && last != Display:
		return "[Warning] Multiple displays were found, but no display id was " +
			"specified!\n\x89PNG\r\n\x1a\nthe dark one", nil
	case is("screencap -p"):
		return string(in.PNG), nil
	case is("input text "):
		return "", in.typeText(argv[2:])
	case is("input keyevent "):
		in.press(argv[2:])
	case is("input tap "), is("input swipe "):
		if y, _ := strconv.Atoi(argv[3]); in.Keyboard > 0 && y >= in.Keyboard {
			in.Typed += "g"
		}
	case is("settings put system "):
	case is("logcat "):
		return "--------- beginning of main\n" + in.Log, nil
	case is("pm "), is("cmd package "):
		return in.packageService(argv, input)
	case is("am start "):
		return in.start(argv), nil
	default:
		return "", fmt.Errorf("/system/bin/sh: %s: inaccessible or not found", argv[0])
	}
	return "", nil
}

func (in *Inside) typeText(words []string) error {
	if len(words) != 1 || strings.ContainsFunc(words[0], func(r rune) bool { return r < ' ' || r > '~' }) {
		return errors.New("java.lang.NullPointerException: Attempt to get length of null array")
	}
	in.Typed += strings.ReplaceAll(words[0], "%s", " ")
	return nil
}

func (in *Inside) press(keys []string) {
	for _, key := range keys {
		switch key {
		case "KEYCODE_ENTER":
			in.Typed += "\n"
		case "KEYCODE_BACK":
			in.Keyboard = 0
		case "KEYCODE_TAB":
			in.Typed += "\t"
		case "KEYCODE_DEL":
			in.Typed = in.Typed[:max(0, len(in.Typed)-1)]
		}
	}
}

func after(argv []string, option string) string {
	if at := slices.Index(argv, option); at >= 0 && at+1 < len(argv) {
		return argv[at+1]
	}
	return ""
}

func (in *Inside) packageService(argv []string, input io.Reader) (string, error) {
	last := argv[len(argv)-1]
	switch {
	case in.Booting > 0:
		in.Booting--
		return "", errors.New("cmd: Can't find service: package")
	case argv[1] == "path":
		return "package:/system/framework/framework-res.apk\n", nil
	case argv[1] == "list" && after(argv, "--user") == "":
		return "", errors.New("java.lang.SecurityException: Shell does not have permission to access user 150")
	case argv[2] != "install" && cmp.Or(after(argv, "--user"), "0") != fmt.Sprint(in.User):
		return "", nil // the apps are those of the user in front
	case argv[1] == "list":
		var list strings.Builder
		for i, pkg := range slices.Backward(in.Packages) {
			if strings.Contains(pkg, last) {
				fmt.Fprintf(&list, "package:%s uid:%d\n", pkg, in.User*100_000+10100+i)
			}
		}
		return list.String(), nil
	case argv[2] == "resolve-activity":
		return "priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=false\n" + last + "/.Main\n", nil
	}
	size, _ := strconv.Atoi(after(argv, "-S"))
	data := make([]byte, size)
	if _, err := io.ReadFull(input, data); err != nil || in.Refusal != "" {
		return "Failure [" + in.Refusal + "]\n", nil
	}
	in.Installed = data
	return "Success\n", nil
}

func (in *Inside) start(argv []string) string {
	component := after(argv, "-n")
	if strings.HasSuffix(component, "Missing") {
		return "Starting: Intent { }\nError type 3\nError: Activity class {" + component + "} does not exist.\n"
	} else if component == "" {
		component = after(argv, "-p") + "/.Link"
	}
	in.Front, in.FrontOwner = component, ""
	return "Starting: Intent { }\nStatus: ok\nActivity: " + component + "\nComplete\n"
}
