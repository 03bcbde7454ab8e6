package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/object/debuginfod"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
)

func symbolizeCommand() *cobra.Command {
	var exe, sysroot string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "symbolize --exe FILE [ADDRESS...]",
		Short: "Name addresses in an executable or a library",
		Long: `Name addresses in an executable or a library, with lines and inlined calls.

Addresses are hexadecimal, as the file was linked. Without any, they are read from
standard input, and each line is answered at once.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if exe == "" {
				return usageError(cmd, "symbolize needs --exe FILE")
			}
			file, err := object.Open(exe)
			if err != nil {
				return err
			}
			defer file.Close()
			progress := newProgressLine(cmd.ErrOrStderr())
			file.Debug = object.DebugOptions{Sysroot: sysroot, Servers: debuginfod.ServersFromEnvironment(), Progress: progress.update}

			s := symbolizer{file: file, json: asJSON, out: bufio.NewWriter(cmd.OutOrStdout())}
			if len(args) > 0 {
				err = s.answer(args)
			} else {
				err = s.answerLines(cmd.InOrStdin())
			}
			progress.clear()
			if err := file.DebugErr(); err != nil {
				complain(cmd.ErrOrStderr(), "warning: "+err.Error())
			}
			return cmp.Or(s.out.Flush(), err)
		},
	}
	cmd.Flags().StringVarP(&exe, "exe", "e", "", "the executable or library `FILE`")
	cmd.Flags().StringVar(&sysroot, "sysroot", "", "look for debug files under `DIR`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a line of JSON for each address")
	return cmd
}

type symbolizer struct {
	file *object.File
	json bool
	// out keeps its first error for Flush.
	out *bufio.Writer
}

func (s *symbolizer) answerLines(stdin io.Reader) error {
	lines := bufio.NewScanner(flushingReader{stdin, s.out})
	lines.Buffer(make([]byte, limits.InputLine), limits.InputLine)
	number := 1
	for ; lines.Scan(); number++ {
		if err := s.answer(strings.Fields(strings.TrimPrefix(lines.Text(), "\uFEFF"))); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than %d bytes", number, limits.InputLine)
	}
	return lines.Err()
}

// A flushingReader sends the answers so far before it waits for more input,
// as the other side may be waiting for them.
type flushingReader struct {
	in  io.Reader
	out *bufio.Writer
}

func (r flushingReader) Read(p []byte) (int, error) {
	if err := r.out.Flush(); err != nil {
		return 0, err
	}
	return r.in.Read(p)
}

func (s *symbolizer) answer(words []string) error {
	for _, word := range words {
		value, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(word), "0x"), 16, 64)
		if err != nil {
			return fmt.Errorf("%.40q is not a hexadecimal address", word)
		}
		addr := target.Addr(value)
		if s.json {
			s.writeJSON(addr, s.file.Locate(addr))
		} else {
			s.writeText(addr, s.file.Locate(addr))
		}
	}
	return nil
}

func (s *symbolizer) writeText(addr target.Addr, calls []object.Location) {
	for i, call := range calls {
		text := call.Function
		if text == "" {
			text = filepath.Base(s.file.Path) + "+" + addr.String()
		}
		if i < len(calls)-1 {
			text += " [inlined]"
		}
		if call.File != "" {
			text += " at " + call.File
			if call.Line > 0 {
				text += ":" + strconv.Itoa(call.Line)
			}
		}
		fmt.Fprintln(s.out, addr, report.Escape(text))
	}
}

type jsonAnswer struct {
	Address string     `json:"address"`
	Module  string     `json:"module"`
	Frames  []jsonCall `json:"frames"`
}

type jsonCall struct {
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Inlined  bool   `json:"inlined,omitempty"`
}

func (s *symbolizer) writeJSON(addr target.Addr, calls []object.Location) {
	answer := jsonAnswer{Address: addr.String(), Module: s.file.Path}
	for i, call := range calls {
		answer.Frames = append(answer.Frames, jsonCall{call.Function, call.File, call.Line, i < len(calls)-1})
	}
	fmt.Fprintln(s.out, report.JSON(answer))
}
