package browser

import (
	"bytes"
	"fmt"
	"io"
	"net/http"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser/browsertest"
)

var everyByte = func() (all []byte) {
	for b := range 256 {
		all = append(all, byte(b))
	}
	return all
}()

func (s scenes) SceneUpload() {
	site := s.site(`<form action=/take method=post enctype=multipart/form-data><div><button type=button>Choose</button>
		<input type=file name=f hidden onchange=this.form.submit()></div><input aria-label=Text></form>`)
	site.HandleFunc("/take", func(w http.ResponseWriter, r *http.Request) {
		if file, header, err := r.FormFile("f"); err == nil {
			data, _ := io.ReadAll(file)
			fmt.Fprintln(w, header.Filename, header.Header.Get("Content-Type"), bytes.Equal(data, everyByte))
		}
	})
	t := s.open(site.URL).shows("] file")
	file := File{Name: "résumé.pdf", Type: "application/pdf", Data: everyByte}
	upload := func(words string, files ...File) (Observation, error) {
		return t.page.Upload(s.Context(), t.action(), t.ref(words), files)
	}
	t.refuses(fault.InvalidArgument, "takes no file")(upload("textbox", file))
	t.refuses(fault.InvalidArgument, "takes one file")(upload("file", file, file))
	t.ok(upload("button", file)).shows("résumé.pdf application/pdf true")
}

func (s scenes) SceneDownload() {
	elsewhere := browsertest.NewSite(s.T, "secret")
	site := s.site(
		`<script>document.cookie = "in=1"</script>
		<a href=/report>Report</a><a href=/hop>Hop</a><a href=/endless>Endless</a>
		<button onclick="location = '/report'">Go</button>
		<button onclick="const a = document.createElement('a'); a.download = 'made.csv';
		a.href = window.URL.createObjectURL(new Blob(['1,2']));
		a.click(); window.URL.revokeObjectURL(a.href)">Export</button>`)
	site.Handle("/hop", http.RedirectHandler(elsewhere.URL, http.StatusFound))
	site.HandleFunc("/report", func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("in"); err == nil {
			w.Header().Set("Content-Disposition", `attachment; filename*=UTF-8''r%C3%A9.bin`)
			_, _ = w.Write(everyByte)
		}
	})
	site.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<20))
		}
	})
	t := s.open(site.URL)
	download := func(ref, address string) (File, error) {
		return t.page.Download(s.Context(), t.action(), ref, address)
	}
	is := func(name string, data []byte) func(File, error) {
		return func(file File, err error) {
			s.Helper()
			if err != nil || file.Name != name || !bytes.Equal(file.Data, data) {
				s.Errorf("got %q with %d bytes, %v", file.Name, len(file.Data), err)
			}
		}
	}
	is("ré.bin", everyByte)(download(t.ref(`link "Report"`), ""))
	is("ré.bin", everyByte)(download("", site.URL+"/report"))
	is("ré.bin", everyByte)(download(t.ref(`button "Go"`), ""))
	is("made.csv", []byte("1,2"))(download(t.ref(`button "Export"`), ""))
	t.ok(t.click(`link "Report"`)).shows("Export")
	if t.Offer == nil {
		t.await(func(s state) bool { return s.offer != nil })
	}
	is("ré.bin", everyByte)(download("", ""))
	t.refuses(fault.LimitExceeded, "20 MiB")(download(t.ref(`link "Endless"`), ""))
	t.refuses(fault.Failed, "404")(download("", site.URL+"/none"))
	t.refuses(fault.Failed, "redirects")(download(t.ref(`link "Hop"`), ""))
	t.refuses(fault.ScopeDenied, elsewhere.URL)(download("", elsewhere.URL))
	if seen := elsewhere.Seen(); len(seen) > 0 {
		s.Errorf("the other origin was asked for %q", seen)
	}
}
