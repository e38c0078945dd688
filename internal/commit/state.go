package commit

import (
	"context"
	"net/url"
	"strings"

	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/storage"
)

// MaxState is the greatest size of a state, in bytes.
const MaxState = 16 << 20

const statePrefix = "state-"

func (l *Log) statePath(ctx context.Context, name string) (string, error) {
	if _, err := l.locate(ctx); err != nil {
		return "", err
	}
	if name == "" || len(url.QueryEscape(name)) > 200 {
		return "", hiveerr.New(hiveerr.Invalid, "%.250q cannot name a state: it is empty or too long", name)
	}
	return l.path(stateFolder, statePrefix+url.QueryEscape(name)), nil
}

// State returns what was stored under the name, as the files of a snapshot or transaction have it, or nil.
func (l *Log) State(ctx context.Context, files storage.FileSystem, name string) ([]byte, error) {
	path, err := l.statePath(ctx, name)
	if err == nil { // in a transaction, this makes a later change to the states a change to what was read
		_, err = files.List(ctx, storage.Dir(path))
	}
	var state []byte
	if err == nil {
		state, err = readFile(ctx, files, path, MaxState)
	}
	return state, unlessMissing(err)
}

// States returns the names of the states that start with prefix.
func (l *Log) States(ctx context.Context, files storage.FileSystem, prefix string) (names []string, err error) {
	if _, err := l.locate(ctx); err != nil {
		return nil, err
	}
	entries, err := files.List(ctx, l.path(stateFolder))
	for _, info := range entries {
		if escaped, isState := strings.CutPrefix(storage.Base(info.Path), statePrefix); isState {
			if name, err := url.QueryUnescape(escaped); err == nil && strings.HasPrefix(name, prefix) {
				names = append(names, name)
			}
		}
	}
	return names, unlessMissing(err)
}

// SetState stores state under the name as part of the transaction, or deletes what is stored if state is nil.
func (tx *Tx) SetState(ctx context.Context, name string, state []byte) error {
	if len(state) > MaxState {
		return hiveerr.New(hiveerr.Limit, "a state may have at most %d MB", MaxState>>20)
	}
	path, err := tx.log.statePath(ctx, name)
	if err != nil {
		return err
	}
	return tx.Do(func() error {
		if err := tx.files.RemoveAll(ctx, path); err != nil || state == nil {
			return err
		}
		return writeFile(ctx, &tx.files, path, state)
	})
}
