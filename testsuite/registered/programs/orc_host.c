// Usage: orc_host plain|listener|jitdump FILE.ll [COUNT]
// Compiles FILE.ll with ORC, then COUNT one-function objects, and calls start().
// LLVM always registers .eh_frame; the other modes add gdb's list or a jitdump.
#include <llvm-c/Core.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/OrcEE.h>
#include <llvm-c/Target.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static void fail(const char *message) {
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static void check(LLVMErrorRef error) {
  if (error) fail(LLVMGetErrorMessage(error));
}

static LLVMOrcObjectLayerRef make_layer(void *mode, LLVMOrcExecutionSessionRef session, const char *triple) {
  LLVMOrcObjectLayerRef layer = LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager(session);
  if (strcmp(mode, "listener") == 0)
    LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(layer, LLVMCreateGDBRegistrationListener());
  if (strcmp(mode, "jitdump") == 0)
    LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(layer, LLVMCreatePerfJITEventListener());
  return layer;
}

static LLVMOrcExecutorAddress compile(LLVMOrcLLJITRef jit, LLVMMemoryBufferRef text, const char *entry) {
  LLVMOrcThreadSafeContextRef context = LLVMOrcCreateNewThreadSafeContext();
  LLVMModuleRef module;
  LLVMOrcExecutorAddress address;
  char *message;
  if (LLVMParseIRInContext(LLVMOrcThreadSafeContextGetContext(context), text, &module, &message)) fail(message);
  check(LLVMOrcLLJITAddLLVMIRModule(jit, LLVMOrcLLJITGetMainJITDylib(jit), LLVMOrcCreateNewThreadSafeModule(module, context)));
  LLVMOrcDisposeThreadSafeContext(context);
  check(LLVMOrcLLJITLookup(jit, &address, entry));
  return address;
}

int main(int argc, char **argv) {
  if (argc < 3) fail("usage: orc_host plain|listener|jitdump FILE.ll [COUNT]");
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
  LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, make_layer, argv[1]);
  LLVMOrcLLJITRef jit;
  check(LLVMOrcCreateLLJIT(&jit, builder));
  LLVMOrcDefinitionGeneratorRef libc;
  check(LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess(&libc, 0, NULL, NULL));
  LLVMOrcJITDylibAddGenerator(LLVMOrcLLJITGetMainJITDylib(jit), libc);

  LLVMMemoryBufferRef file;
  char *message;
  if (LLVMCreateMemoryBufferWithContentsOfFile(argv[2], &file, &message)) fail(message);
  int (*start)(void) = (int (*)(void))compile(jit, file, "start");
  for (int i = 0; argc > 3 && i < atoi(argv[3]); i++) {
    char name[32], text[128];
    snprintf(name, sizeof name, "filler_%d", i);
    int size = snprintf(text, sizeof text, "define i32 @%s() uwtable { ret i32 %d }", name, i);
    compile(jit, LLVMCreateMemoryBufferWithMemoryRangeCopy(text, size, name), name);
  }
  _exit(start());
}
