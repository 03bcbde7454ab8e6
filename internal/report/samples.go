package report

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	// maxRetired bounds the threads that are listed although they have ended.
	maxRetired = 256
	// maxReasons bounds the reasons that are told apart, since they may hold addresses.
	maxReasons  = 32
	otherReason = "other reasons"
)

var tooManyFrames = fmt.Sprintf("the samples have more than the limit of %d different frames", limits.SampledFrames)

// Samples are the merged stacks of a process's running threads. Their size
// grows with the number of different stacks, up to a limit.
type Samples struct {
	// Report describes the process, and has no stacks.
	Report
	Looks    int
	Duration time.Duration
	// Count is the number of times that a thread was found running.
	Count int
	// ThreadsSeen counts all threads, and ThreadsRun those that were found running.
	ThreadsSeen, ThreadsRun int

	threads map[*SampledThread]bool // true if it has ended
	retired int
	// roots has a node for each reason why a stack is cut short, and for none.
	roots  map[string]*sampleNode
	nodes  map[sampleEdge]*sampleNode
	ends   []*sampleNode
	sites  map[sampleSite]*Frame
	frames []*Frame
	unread map[string]int
}

// A SampledThread is one that was found running.
type SampledThread struct {
	ID                int
	Name, RuntimeName string
	Count             int
}

// A sampleNode is a frame under one chain of callers. count is of the stacks that end there.
type sampleNode struct {
	sampleEdge
	stop  string
	count int
}

type sampleEdge struct {
	caller *sampleNode
	frame  *Frame
}

// A sampleSite tells frames apart. A JIT compiles a function again and
// again, so a pc counts only where it is needed for a name.
type sampleSite struct {
	module *object.Module
	pc     target.Addr
	calls  string
}

func siteOf(frame *Frame) sampleSite {
	site := sampleSite{module: frame.Module}
	if frame.Calls == nil || slices.ContainsFunc(frame.Calls, unwind.IsOwn) {
		site.pc = frame.LookupPC
	}
	var text []byte
	for i := range frame.Calls {
		call := &frame.Calls[i]
		for _, name := range [...]string{call.Function, call.File, call.Kind} {
			text = append(binary.AppendUvarint(text, uint64(len(name))), name...)
		}
		text = binary.AppendVarint(binary.AppendVarint(text, int64(call.Line)), int64(call.Column))
	}
	site.calls = string(text)
	return site
}

// NewThread starts the count for a thread.
func (s *Samples) NewThread(id int, name string) *SampledThread {
	if s.threads == nil {
		s.threads, s.roots, s.unread = map[*SampledThread]bool{}, map[string]*sampleNode{}, map[string]int{}
		s.nodes, s.sites = map[sampleEdge]*sampleNode{}, map[sampleSite]*Frame{}
	}
	return &SampledThread{ID: id, Name: name}
}

func (s *Samples) count(thread *SampledThread) {
	s.Count++
	if thread.Count++; thread.Count == 1 {
		s.threads[thread] = false
		s.ThreadsRun++
	}
}

// Retire says that a thread has ended. Of such threads only the busiest stay listed.
func (s *Samples) Retire(thread *SampledThread) {
	if thread.Count == 0 {
		return
	}
	s.threads[thread] = true
	if s.retired++; s.retired <= maxRetired {
		return
	}
	for other, ended := range s.threads {
		if ended && other.Count < thread.Count {
			thread = other
		}
	}
	delete(s.threads, thread)
}

// Threads lists those that were found running, the busiest first.
func (s *Samples) Threads() []*SampledThread {
	return slices.SortedFunc(maps.Keys(s.threads), func(a, b *SampledThread) int { return cmp.Or(b.Count-a.Count, a.ID-b.ID) })
}

// AddUnread counts a thread that was running, and whose stack is unknown.
func (s *Samples) AddUnread(thread *SampledThread, reason string) {
	s.count(thread)
	s.unread[boundedReason(s.unread, reason)]++
}

func boundedReason[V any](known map[string]V, reason string) string {
	if _, isKnown := known[reason]; !isKnown && reason != "" && reason != tooManyFrames && len(known) >= maxReasons {
		return otherReason
	}
	return reason
}

// Add counts a stack. keep is called for each frame of a new kind, and returns what to keep of it.
func (s *Samples) Add(thread *SampledThread, stack Stack, keep func(*Frame) *Frame) {
	if len(stack.Frames) == 0 {
		s.AddUnread(thread, stack.Stop)
		return
	}
	// Past the limit the innermost frame alone is kept, which still says where the time goes.
	end := s.insert(stack.Frames, stack.Stop, limits.SampledFrames-limits.SampledFrames/8, keep)
	if end == nil {
		end = s.insert(stack.Frames[:1], tooManyFrames, limits.SampledFrames, keep)
	}
	if end == nil {
		s.AddUnread(thread, tooManyFrames)
		return
	}
	if end.count++; end.count == 1 {
		s.ends = append(s.ends, end)
	}
	s.count(thread)
}

// insert returns the node of the innermost frame, or nil if there would be more than limit.
func (s *Samples) insert(frames []*Frame, stop string, limit int, keep func(*Frame) *Frame) *sampleNode {
	if stop = boundedReason(s.roots, stop); s.roots[stop] == nil {
		s.roots[stop] = &sampleNode{stop: stop}
	}
	node, kept := s.roots[stop], map[*Frame]*Frame{}
	for i, frame := range slices.Backward(frames) {
		if kept[frame] == nil {
			kept[frame] = s.sites[siteOf(frame)]
		}
		next := s.nodes[sampleEdge{node, kept[frame]}]
		if next == nil {
			if len(s.nodes)+i >= limit {
				return nil
			}
			if kept[frame] == nil {
				kept[frame] = keep(frame)
				s.sites[siteOf(frame)], s.frames = kept[frame], append(s.frames, kept[frame])
			}
			next = &sampleNode{sampleEdge: sampleEdge{node, kept[frame]}}
			s.nodes[next.sampleEdge] = next
		}
		node = next
	}
	return node
}

// Frames lists each kept frame once, to be named.
func (s *Samples) Frames() []*Frame { return s.frames }

// All yields each different stack with its count. One that was not read has only a Stop.
func (s *Samples) All() iter.Seq2[Stack, int] {
	return func(yield func(Stack, int) bool) {
		for _, end := range s.ends {
			var stack Stack
			node := end
			for ; node.caller != nil; node = node.caller {
				stack.Frames = append(stack.Frames, node.frame)
			}
			if stack.Stop = node.stop; !yield(stack, end.count) {
				return
			}
		}
		for _, reason := range slices.Sorted(maps.Keys(s.unread)) {
			if !yield(Stack{Stop: reason}, s.unread[reason]) {
				return
			}
		}
	}
}

// command is Detail.command, for which the scripts are in the kept frames.
func (s *Samples) command(detail Detail) string {
	return detail.command(&Report{Command: s.Command, Stacks: []Stack{{Frames: s.frames}}})
}
