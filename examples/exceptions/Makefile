# Needs jitbt installed where pkg-config finds it, and LLVM.
LLVM_CONFIG ?= llvm-config-14
CLANG ?= clang-14
CXXFLAGS ?= -O2 -g

all: exceptions orders.ll

# -rdynamic lets the generated code call the runtime's functions.
exceptions: exceptions.cc orc.cc orc.h
	$(CXX) $(CXXFLAGS) -rdynamic -o $@ exceptions.cc orc.cc \
		$(shell pkg-config --cflags --libs jitbt) $(shell $(LLVM_CONFIG) --cflags --ldflags --libs) $(LDFLAGS)

orders.ll: orders.c
	$(CLANG) -O1 -g -fexceptions -fno-optimize-sibling-calls -S -emit-llvm $<
