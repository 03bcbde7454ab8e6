#include "orc.h"

#include <llvm-c/Core.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/OrcEE.h>
#include <llvm-c/Target.h>

#include <stdexcept>

static void check(LLVMErrorRef error) {
  if (error) throw std::runtime_error(LLVMGetErrorMessage(error));
}

// ORC registers call frame information unasked. The listener adds names and lines.
static LLVMOrcObjectLayerRef make_layer(void *, LLVMOrcExecutionSessionRef session, const char *) {
  LLVMOrcObjectLayerRef layer = LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager(session);
  LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(layer, LLVMCreateGDBRegistrationListener());
  return layer;
}

void *compile(const char *path, const char *function) {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
  LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, make_layer, nullptr);
  LLVMOrcLLJITRef jit;
  check(LLVMOrcCreateLLJIT(&jit, builder));
  LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(jit);
  LLVMOrcDefinitionGeneratorRef runtime;
  check(LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess(&runtime, 0, nullptr, nullptr));
  LLVMOrcJITDylibAddGenerator(library, runtime);

  LLVMOrcThreadSafeContextRef context = LLVMOrcCreateNewThreadSafeContext();
  LLVMMemoryBufferRef text;
  LLVMModuleRef module;
  char *message;
  if (LLVMCreateMemoryBufferWithContentsOfFile(path, &text, &message) ||
      LLVMParseIRInContext(LLVMOrcThreadSafeContextGetContext(context), text, &module, &message))
    throw std::runtime_error(message);
  check(LLVMOrcLLJITAddLLVMIRModule(jit, library, LLVMOrcCreateNewThreadSafeModule(module, context)));
  LLVMOrcDisposeThreadSafeContext(context);

  LLVMOrcExecutorAddress address;
  check(LLVMOrcLLJITLookup(jit, &address, function));
  return reinterpret_cast<void *>(address);
}
