//go:build integration

// Package browsertest drives pages in headless Chromium, for tests. It runs the
// browser that CHROMIUM names, or else the chromium on PATH.
package browsertest

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// patience is far more than a test needs, even on a busy machine.
const patience = 5 * time.Minute

// A Page is one tab. Its methods end the test when they fail.
type Page struct {
	t   *testing.T
	ctx context.Context
	// expected is a text whose console errors do not fail the test.
	expected atomic.Pointer[string]
}

// Start opens a browser that lasts as long as the test. An exception, a console
// error or a breach of a page's security policy fails the test.
func Start(t *testing.T) *Page {
	t.Helper()
	path, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("%v; install Chromium with `make chromium`, or set CHROMIUM", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopClock := context.WithTimeout(context.Background(), patience)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	p := &Page{t: t, ctx: ctx}
	messages, drained := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(drained)
		for message, err := range messages {
			if err != nil {
				return
			}
			if text := p.expected.Load(); text != nil && strings.Contains(message.Text, *text) {
				continue
			}
			if message.Type == chromedp.ConsoleException || message.Type == "error" {
				t.Errorf("the page reports: %s", message.Text)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		stopClock()
		<-drained
	})
	p.Resize(1280, 900)
	return p
}

// Expect lets the console errors that hold a text pass from now on.
func (p *Page) Expect(text string) { p.expected.Store(&text) }

// Do runs any of chromedp's steps.
func (p *Page) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

// Open loads a URL.
func (p *Page) Open(url string) { p.t.Helper(); p.Do(chromedp.Navigate(url)) }

// Click clicks the first visible element that a CSS selector matches.
func (p *Page) Click(selector string) { p.t.Helper(); p.Do(chromedp.Click(chromedp.CSS(selector))) }

// Type sends keys to an element.
func (p *Page) Type(selector, keys string) {
	p.t.Helper()
	p.Do(chromedp.SendKeys(chromedp.CSS(selector), keys))
}

// Resize sets the size of the viewport.
func (p *Page) Resize(width, height int64) {
	p.t.Helper()
	p.Do(chromedp.EmulateViewport(width, height))
}

// Prefer sets the colour scheme, light or dark.
func (p *Page) Prefer(scheme string) {
	p.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		p.t.Fatal(err)
	}
}

// Screenshot saves the viewport as NAME.png in the folder that
// SALVE_SCREENSHOTS names. Without that variable it does nothing.
func (p *Page) Screenshot(name string) {
	p.t.Helper()
	dir := os.Getenv("SALVE_SCREENSHOTS")
	if dir == "" {
		return
	}
	image, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, name+".png"), image, 0o666)
	}
	if err != nil {
		p.t.Fatal(err)
	}
}

// Eval returns the value of a JavaScript expression.
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		p.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// Await waits until a JavaScript expression is true. It outlasts a navigation.
func (p *Page) Await(expression string) {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		holds, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("never true: %s (%v)\nThe page shows:\n%.2000s", expression, err, Eval[string](p, "document.body.innerText"))
		}
	}
}
