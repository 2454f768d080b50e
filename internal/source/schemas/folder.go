package schemas

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// A Folder gives the files below a path. Neither ".." nor a symbolic link leads out of it.
type Folder struct {
	Path    string
	MaxSize int64
}

// Read gives the file at a path that is relative to the folder, and may be percent-encoded.
func (f Folder) Read(relative string) ([]byte, error) {
	name, err := pathBelow(relative)
	if err != nil {
		return nil, err
	}
	folder := f.Path
	if name == "" { // a whole location can be mapped to one file
		folder, name = filepath.Dir(f.Path), filepath.Base(f.Path)
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, errors.New("its folder cannot be opened")
	}
	defer root.Close()
	info, err := root.Stat(name)
	if err != nil {
		return nil, whyNotOpened(err)
	}
	if !info.Mode().IsRegular() { // opening a pipe would wait for ever
		return nil, errors.New("it is no ordinary file")
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, whyNotOpened(err)
	}
	defer file.Close()
	return readAtMost(file, f.MaxSize)
}

func (f Folder) read(_ context.Context, rest string) ([]byte, error) { return f.Read(rest) }

func whyNotOpened(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("there is no such file")
	case errors.Is(err, fs.ErrPermission):
		return errors.New("xrcat has no permission to read it")
	}
	return errors.New("it is no file inside the folder that may be read; a symbolic link must be relative and stay inside")
}
