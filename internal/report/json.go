package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"
)

// jsonFormat changes only if a reader of the older format would go wrong.
const jsonFormat = 1

type jsonDocument struct {
	Format  int          `json:"format"`
	Threads []jsonThread `json:"threads"`
}

type jsonThread struct {
	ID       int        `json:"id"`
	Name     string     `json:"name,omitempty"`
	Complete bool       `json:"complete"`
	Stop     string     `json:"stop,omitempty"`
	Frames   []jsonCall `json:"frames"`
}

type jsonCall struct {
	PC       string `json:"pc"`
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Module   string `json:"module,omitempty"`
	Runtime  string `json:"runtime,omitempty"`
	Kind     string `json:"kind,omitempty"`
	Internal bool   `json:"internal,omitempty"`
	Inlined  bool   `json:"inlined,omitempty"`
	Note     string `json:"note,omitempty"`
	Via      string `json:"via,omitempty"`
}

// WriteJSON writes stacks as one document of plain ASCII.
func WriteJSON(w io.Writer, stacks []Stack, selection Selection) error {
	document := jsonDocument{Format: jsonFormat, Threads: []jsonThread{}}
	for i := range stacks {
		stack := &stacks[i]
		rows, more := stack.rows(selection)
		thread := jsonThread{stack.ID, stack.Name, stack.Complete() && !more, stack.Stop, make([]jsonCall, len(rows))}
		if more {
			thread.Stop = "more frames follow than were asked for"
		}
		for j, row := range rows {
			call := row.call
			thread.Frames[j] = jsonCall{
				PC: row.frame.PC.String(), Function: call.Function, File: call.File, Line: call.Line,
				Runtime: call.Runtime, Kind: call.Kind, Internal: call.Internal, Inlined: call.Inlined,
				Note: call.Note, Via: string(row.frame.Via),
			}
			if row.frame.Module != nil {
				thread.Frames[j].Module = row.frame.Module.Path
			}
		}
		document.Threads = append(document.Threads, thread)
	}
	encoder := json.NewEncoder(asciiWriter{w})
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// An asciiWriter escapes what JSON allows raw but a terminal may obey, or gdb's
// host charset may lack. Each write must hold whole characters.
type asciiWriter struct{ io.Writer }

func (w asciiWriter) Write(text []byte) (int, error) {
	isRaw := func(r rune) bool { return r >= unicode.MaxASCII }
	if !bytes.ContainsFunc(text, isRaw) {
		return w.Writer.Write(text)
	}
	var ascii []byte
	for _, r := range string(text) {
		if !isRaw(r) {
			ascii = append(ascii, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		}
	}
	_, err := w.Writer.Write(ascii)
	return len(text), err
}
