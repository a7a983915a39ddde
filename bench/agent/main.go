// Agent measures salve's agent on a model endpoint. Run it with -h for the
// measurements. The key, if one is needed, is taken from SALVE_API_KEY.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

// A measurement writes its report, in Markdown, to out.
type measurement struct {
	name, purpose string
	run           func(*bench, context.Context, io.Writer) error
}

var measurements = []measurement{
	{"truth", "run each case, and say whether it can be exploited", (*bench).reportTruth},
	{"score", "the agent's answers on the cases, in each mode, with and without retrieval", (*bench).reportScores},
	{"recall", "how often retrieval ranks an advisory's note in the first three", (*bench).reportRecall},
	{"example", "triage examples/shop in each mode, and fail on an unclean run", (*bench).checkExample},
}

// A bench holds the settings, and a folder to work in.
type bench struct {
	salve, python, data  string
	model, modelURL      string
	embedModel, embedURL string
	modes                string
	salveFlags           []string
	scratch              string
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "agent:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	var b bench
	flag.StringVar(&b.salve, "salve", "bin/salve", "the salve binary")
	flag.StringVar(&b.python, "python", "python3", "the interpreter that runs the cases")
	flag.StringVar(&b.data, "data", os.Getenv("SALVE_TEST_DATA"), "a folder with osv/PyPI/all.zip (default $SALVE_TEST_DATA)")
	flag.StringVar(&b.model, "model", "", "the chat model")
	flag.StringVar(&b.modelURL, "model-url", "", "its endpoint")
	flag.StringVar(&b.embedModel, "embed-model", "", "an embedding model; without one, retrieval is by keywords")
	flag.StringVar(&b.embedURL, "embed-url", "", "its endpoint (default -model-url)")
	flag.StringVar(&b.modes, "modes", "tools,react,auto", "the agent modes to measure")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: agent [FLAG...] MEASUREMENT [SALVE FLAG...]")
		for _, m := range measurements {
			fmt.Fprintf(os.Stderr, "  %-8s  %s\n", m.name, m.purpose)
		}
		flag.PrintDefaults()
	}
	flag.Parse()
	i := slices.IndexFunc(measurements, func(m measurement) bool { return m.name == flag.Arg(0) })
	if i < 0 {
		flag.Usage()
		return errors.New("name a measurement")
	}
	b.salveFlags = flag.Args()[1:]
	if b.embedURL == "" {
		b.embedURL = b.modelURL
	}
	if b.scratch, err = os.MkdirTemp("", "salve-agent-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return measurements[i].run(&b, ctx, os.Stdout)
}
