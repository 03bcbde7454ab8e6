package main

import (
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// aliveEvery is well within the silence after which the library gives the helper up.
const aliveEvery = 500 * time.Millisecond

// uninterrupted repeats a call on the socket that a signal cut short. After any other
// failure nobody is listening, and the helper ends.
func uninterrupted(call func() error) {
	err := call()
	for err == unix.EINTR {
		err = call()
	}
	if err != nil {
		os.Exit(0)
	}
}

// receive reads a message into pieces, and returns the descriptors that came with it.
func receive(pieces ...[]byte) (descriptors []int) {
	var size, controlSize int
	control := make([]byte, unix.CmsgSpace(4))
	uninterrupted(func() (err error) {
		size, controlSize, _, _, err = unix.RecvmsgBuffers(helperSocket, pieces, control, 0)
		return err
	})
	if size == 0 {
		os.Exit(0)
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:controlSize]); len(messages) > 0 {
		descriptors, _ = unix.ParseUnixRights(&messages[0])
	}
	return descriptors
}

// nextRequest ends the helper once the program has ended, even if a child of it holds the
// socket open. programFD is a pidfd, or negative.
func nextRequest(programFD int) *request {
	waits := []unix.PollFd{{Fd: helperSocket, Events: unix.POLLIN}, {Fd: int32(programFD), Events: unix.POLLIN}}
	uninterrupted(func() error {
		_, err := unix.Poll(waits, -1)
		return err
	})
	if waits[1].Revents != 0 {
		os.Exit(0)
	}
	next := make([]request, 1)
	receive(bytesOf(next...))
	return &next[0]
}

func say(kind uint32, a, b uint64, body []byte) {
	pieces := [][]byte{bytesOf(messageHead{messageMark, kind, a, b}), body}
	uninterrupted(func() error {
		_, err := unix.SendmsgBuffers(helperSocket, pieces, nil, nil, unix.MSG_NOSIGNAL)
		return err
	})
}

// wanting pairs each reply with its message, as modules are named in parallel.
var wanting sync.Mutex

// want asks the library for something, and reads the bytes of its reply into p.
func want(kind uint32, a, b uint64, body, p []byte) (value int64, descriptors []int, err error) {
	wanting.Lock()
	defer wanting.Unlock()
	say(kind, a, b, body)
	reply := []int64{0}
	if descriptors = receive(bytesOf(reply...), p); reply[0] < 0 {
		return 0, nil, unix.Errno(-reply[0])
	}
	return reply[0], descriptors, nil
}

// answer sends the pieces as one answer.
func answer(pieces ...[]byte) {
	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	say(sayAnswer, uint64(size), 0, nil)
	for _, piece := range pieces {
		for part := range slices.Chunk(piece, maxBody) {
			say(sayData, 0, 0, part)
		}
	}
}

// keepAlive tells the library that a job is going on, until stop is called.
func keepAlive() (stop func()) {
	ticker, stopped := time.NewTicker(aliveEvery), make(chan struct{})
	go func() {
		for {
			select {
			case <-ticker.C:
				say(sayAlive, 0, 0, nil)
			case <-stopped:
				ticker.Stop()
				return
			}
		}
	}()
	return func() { close(stopped) }
}
