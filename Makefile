BUILD ?= build

.PHONY: all clean
all:
	mkdir -p "$(BUILD)/jitbt-python/jitbt"
	cp python/jitbt-gdb.py "$(BUILD)/"
	cp python/jitbt/*.py "$(BUILD)/jitbt-python/jitbt/"
	go build -buildmode=c-shared -trimpath -o "$(BUILD)/libjitbt-gdb.so" ./gdbplugin

clean:
	rm -rf "$(BUILD)"
