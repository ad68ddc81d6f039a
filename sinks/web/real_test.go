//go:build real

package web

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

// browser is a tab of headless Chromium, which can resolve no name.
type browser struct {
	t   *testing.T
	tab context.Context
}

func newBrowser(t *testing.T) browser {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("install Debian's chromium")
	}
	require.NoError(t, err)
	process, kill := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.NoSandbox, chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(kill)
	tab, closeTab := chromedp.NewContext(process)
	t.Cleanup(closeTab)
	return browser{t, tab}
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.tab, actions...))
}

func (b browser) run(script string) { b.do(chromedp.Evaluate[chromedp.Void](script)) }

// shows waits for an element to show the text.
func (b browser) shows(selector, want string) {
	b.t.Helper()
	require.EventuallyWithT(b.t, func(t *assert.CollectT) {
		text, err := chromedp.Run(b.tab, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector(%q).innerText`, selector)))
		require.NoError(t, err)
		assert.Contains(t, text, want)
	}, patience, 50*time.Millisecond)
}

func TestRealChromiumShowsThePageLiveAndAsAFile(t *testing.T) {
	b, s := newBrowser(t), NewStore(cluster, time.Hour)
	for n := 1; n <= 3; n++ {
		for i := range 149 {
			s.Verdict(verdict(fmt.Sprintf("w%03d", i), window(n), topics.Healthy, 1))
		}
		s.Verdict(verdict(markup, window(n), topics.Slow, 2.5))
		s.Sample(sample(markup, window(n), 0.98))
		s.Sample(sample("w000", window(n), 0.12))
	}
	doubted := verdict("w005", window(3), topics.Unknown, 1.4)
	doubted.Suspect, doubted.Why = true, "is behind on "+markup
	s.Verdict(doubted)
	relapsed := incident(markup, window(1))
	relapsed.Relapses = 2
	s.Incident(relapsed)
	path := filepath.Join(t.TempDir(), "page.html")
	file, err := os.Create(path)
	require.NoError(t, err)
	require.NoError(t, s.WriteHTML(file))
	require.NoError(t, file.Close())
	mux := http.NewServeMux()
	route(mux, s, func() Freshness { return Freshness{Data: "live"} })
	server := httptest.NewServer(mux)
	defer server.Close()

	for _, address := range []string{"file://" + path, server.URL} {
		b.do(chromedp.Navigate(address))
		b.shows("h1", "1 of 150 nodes")
		b.shows("#heatmap a", markup)
		b.shows("#incidents", "Run top on "+markup)
		b.shows("#incidents", "2 relapses")
		b.shows("#node-panel", "98% (peers 12%)")
		b.run(`document.querySelector("#next").click()`)
		b.shows("#range", "21–40 of 150")
		b.do(chromedp.SendKeys(chromedp.CSS("#match"), "W077"))
		b.shows("#heatmap a", "w077")
		b.run(`location.hash = "w005"`)
		b.shows("#node-panel h2", "w005 suspect")
		b.shows("#node-panel", "w005 is behind on "+markup)
		b.shows("#states", "1 suspect")
		foreign, err := chromedp.Run(b.tab, chromedp.Evaluate[int](`document.images.length + performance.getEntriesByType("resource").filter((r) => !r.name.includes("/api/v1/")).length`))
		require.NoError(t, err)
		assert.Zero(t, foreign)
		require.ErrorContains(t, chromedp.Do(b.tab, chromedp.Evaluate[chromedp.Void](`document.body.innerHTML = "<b>"`)), "TrustedHTML")
	}

	s.Verdict(verdict("w001", window(4), topics.Lost, 0))
	b.shows("h1", "2 of 150 nodes are lost or slow")
	server.Close()
	b.shows(".stale #notice", "Laggard has not answered for")
	b.shows("h1", "2 of 150 nodes were")
}
