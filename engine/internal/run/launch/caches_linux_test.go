package launch

import (
	"strings"
	"testing"

	"belay/profiles"
)

func TestEveryPrivateCacheCanBeWrittenAndIsKept(t *testing.T) {
	s := sandboxed(t)
	var write, read strings.Builder
	for _, each := range profiles.Sandbox().Caches {
		place := `"$` + each.Variable + `"`
		switch {
		case each.Option != "":
			place = `"$(printf '%s\n' $` + each.Variable + ` | sed -n 's/^` + each.Option + `//p')"`
		case each.Variable == "" && each.InPlace == nil:
			continue
		case each.Variable == "":
			place = each.Usual[0]
		}
		write.WriteString("p=" + place + `; test -f "$p" || { mkdir -p "$p"; p=$p/made; }; echo kept > "$p"` + "\n")
		read.WriteString("grep -rq kept " + place + "\n")
	}
	s.works(Sandbox, write.String())
	s.works(Sandbox, read.String())
	if out, _ := s.try(Outside, "grep -rl kept ~ --exclude-dir=belay"); out != "" {
		t.Errorf("the owner's own files were written: %s", out)
	}
}

func TestToolsFindTheOwnersMirrorsAndPackages(t *testing.T) {
	s := sandboxed(t)
	s.write("~/.npmrc", "registry=https://one.test/\n//one.test/:_authToken=CANARY\n")
	s.write("~/.m2/settings.xml", "<settings><url>one.test</url><password>CANARY</password></settings>\n")
	s.write("~/.nuget/NuGet/NuGet.Config", `<add key="a" value="one.test"/><add key="Password" value="CANARY"/>`+"\n")
	s.write("~/.yarn/berry/cache/a.zip", "one.test\n")
	s.write("~/gems/a", "one.test\n")
	s.setenv("GEM_HOME=" + s.path("~/gems"))
	out := s.works(Sandbox, `cat ~/.npmrc ~/.m2/settings.xml "$DOTNET_CLI_HOME/.nuget/NuGet/NuGet.Config" `+
		`~/.yarn/berry/cache/a.zip "${GEM_PATH%:}/a"; mkdir -p "$GEM_HOME" ~/.yarn/bin; `+
		`grep -q reporting=0 ~/.dart-tool/*.config; test -f "$HATCH_CONFIG"`)
	if strings.Count(out, "one.test") != 5 || strings.Contains(out, "CANARY") {
		t.Errorf("got %s", out)
	}
}

func TestLookingForAFileIsNoStoppedWrite(t *testing.T) {
	s := sandboxed(t)
	p, err := s.Start(t.Context(), Spec{Scope: s.scope(), Argv: []string{
		"sh", "-c", "dd if=/dev/null of=../package.json conv=nocreat; touch ../made",
	}})
	must(t, err)
	p.Wait()
	if stopped := p.Report().Stopped; len(stopped) != 1 || stopped[0] != s.path("~/made") {
		t.Errorf("stopped %q", stopped)
	}
}
