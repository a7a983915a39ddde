package advisory

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"salve/internal/status"
	"salve/internal/vuln"
)

const (
	maxRecordSize = 32 << 20
	// An archive may expand to maxExpansion times its size, or to minExpansionLimit.
	// OSV's own expand about four times.
	maxExpansion      = 100
	minExpansionLimit = 256 << 20
	faultsShown       = 3
)

// An input is one JSON file. An error from read ends the indexing, unless it is a fault.
type input struct {
	name string
	read func() ([]byte, error)
}

// A fault spoils one file and leaves the others good.
type fault struct{ error }

// openArchive lists a zip's JSON files, which can be read until it is closed.
// Nothing is unpacked to disk. Messages call the archive shown.
func openArchive(file, shown string) (io.Closer, []input, error) {
	corrupt := func(err error) error { return fmt.Errorf("%s is corrupt (%w); fetch it again", shown, err) }
	info, err := os.Stat(file)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s is not a regular file", shown)
	}
	archive, err := zip.OpenReader(file)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, nil, corrupt(err)
	}
	limit := uint64(max(info.Size()*maxExpansion, minExpansionLimit))
	var total uint64
	var inputs []input
	for _, member := range archive.File {
		if !isJSON(member.Name) || strings.HasPrefix(path.Base(member.Name), ".") {
			continue
		}
		if total += min(member.UncompressedSize64, limit+1); total > limit {
			_ = archive.Close()
			return nil, nil, fmt.Errorf("%s expands past its limit of %d MiB; check the source", shown, limit>>20)
		}
		inputs = append(inputs, input{name: member.Name, read: func() ([]byte, error) {
			if member.UncompressedSize64 > maxRecordSize {
				return nil, fault{fmt.Errorf("larger than the limit of %d MiB", maxRecordSize>>20)}
			}
			data, err := readMember(member)
			if err != nil {
				return nil, corrupt(fmt.Errorf("%s: %w", member.Name, err))
			}
			return data, nil
		}})
	}
	return archive, inputs, nil
}

func readMember(member *zip.File) ([]byte, error) {
	reader, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	data := make([]byte, member.UncompressedSize64)
	if _, err := io.ReadFull(reader, data); err != nil {
		return nil, err
	}
	// The checksum is verified at the end of the stream.
	_, err = io.Copy(io.Discard, reader)
	return data, err
}

// A digest is what one input gives the index. It can hold records and a fault.
type digest struct {
	position int
	records  []*record
	fault    string
}

// ingest adds the inputs' records of one ecosystem to the draft. One that has a progress
// goes on from there, and is committed after each batch.
func ingest(ctx context.Context, d *draft, eco vuln.Ecosystem, inputs []input, sink status.Sink) error {
	task := sink.Begin(indexingLabel+string(eco)+" advisories", int64(len(inputs)), status.Items)
	defer task.Done()
	writer, done := &recordWriter{draft: d, written: map[string]precedence{}}, 0
	if d.meta.Progress != nil {
		done = d.meta.Progress.Done
		task.Add(int64(done))
		if err := writer.recall(ctx, d.tx); err != nil {
			return err
		}
	}
	for ; done < len(inputs); done += checkpointEvery {
		if d.meta.Progress != nil {
			d.meta.Progress.Done = done
			if err := d.checkpoint(ctx); err != nil {
				return fmt.Errorf("writing %s: %w", d.final, err)
			}
		}
		if err := ingestBatch(ctx, writer, eco, inputs[:min(done+checkpointEvery, len(inputs))], done, task); err != nil {
			return err
		}
	}
	return writer.finish(ctx)
}

// ingestBatch adds the inputs from first on. All cores parse, and one goroutine writes.
func ingestBatch(ctx context.Context, writer *recordWriter, eco vuln.Ecosystem, inputs []input, first int, task status.Task) error {
	d := writer.draft
	if err := writer.prepare(ctx); err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	digests := make(chan digest, 256)
	var next atomic.Int64
	next.Store(int64(first))
	var parsers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		parsers.Add(1)
		group.Go(func() error {
			defer parsers.Done()
			reducer := reducer{order: newOrder(eco), now: d.meta.Fetched}
			for i := int(next.Add(1)) - 1; i < len(inputs); i = int(next.Add(1)) - 1 {
				result, err := reducer.digest(inputs[i])
				if err != nil {
					return err
				}
				result.position = i
				select {
				case digests <- result:
				case <-groupCtx.Done():
					return groupCtx.Err()
				}
			}
			return nil
		})
	}
	go func() { parsers.Wait(); close(digests) }()
	var faults []string
	group.Go(func() error {
		for result := range digests {
			if result.fault != "" {
				faults = append(faults, result.fault)
			}
			if err := writer.add(groupCtx, result); err != nil {
				return fmt.Errorf("writing %s: %w", d.final, err)
			}
			task.Add(1)
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	d.meta.Faults += len(faults)
	faults = slices.Sorted(slices.Values(append(faults, d.meta.FirstFaults...)))
	d.meta.FirstFaults = faults[:min(len(faults), faultsShown)]
	return nil
}

func (r reducer) digest(in input) (digest, error) {
	var result digest
	data, err := in.read()
	if err == nil {
		var parsed []osvRecord
		parsed, err = parseRecords(data)
		for i := range parsed {
			if reduced := r.reduce(&parsed[i]); reduced != nil {
				result.records = append(result.records, reduced)
			}
		}
	} else if _, ok := errors.AsType[fault](err); !ok {
		return result, err
	}
	if err != nil {
		result.fault = fmt.Sprintf("%s: %v", in.name, err)
	}
	return result, nil
}
