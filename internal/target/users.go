package target

import (
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

const ownDir ProcDir = "/proc/self"

// UsersOf lists the users whose files may speak for a process: root, and its own if that is
// known. The ids are those that this process sees. One that is not live needs a User method.
func UsersOf(process Process, id Identity) []uint32 {
	users := []uint32{0}
	if id.Dir != "" {
		users = append(users, id.Dir.users()...)
	} else if known, ok := process.(interface{ User() (uint32, bool) }); ok {
		if user, ok := known.User(); ok {
			users = append(users, user)
		}
	}
	// In a user namespace, this one id stands for all who have none there.
	overflow, _ := os.ReadFile("/proc/sys/kernel/overflowuid")
	if nobody, ok := parseID(strings.TrimSpace(string(overflow))); ok && !seesAllUsers() {
		users = slices.DeleteFunc(users, func(user uint32) bool { return user == nobody })
	}
	return users
}

// users lists the ids with which the process makes files, and the root of its user namespace.
func (d ProcDir) users() (users []uint32) {
	const effective, fileSystem = 1, 3
	var ids []string
	if fields := d.fields("status", "Uid:"); len(fields) > fileSystem {
		ids = append(ids, fields[effective], fields[fileSystem])
	}
	// Read from within the same namespace, the map would give the ids of the one above.
	theirs, err := os.Readlink(string(d) + "/ns/user")
	if ours, _ := os.Readlink(string(ownDir) + "/ns/user"); err == nil && theirs != ours {
		if root := d.fields("uid_map", "0"); len(root) > 0 {
			ids = append(ids, root[0])
		}
	}
	for _, text := range ids {
		if user, ok := parseID(text); ok {
			users = append(users, user)
		}
	}
	return users
}

func seesAllUsers() bool {
	_, err := os.Stat(string(ownDir) + "/uid_map")
	return err != nil || slices.Equal(ownDir.fields("uid_map", "0"), []string{"0", strconv.Itoa(math.MaxUint32)})
}

func parseID(text string) (uint32, bool) {
	id, err := strconv.ParseUint(text, 10, 32)
	return uint32(id), err == nil
}
