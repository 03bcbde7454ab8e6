// Types with the names and the offsets of SpiderMonkey 102, as a stand-in for its
// debug information. With -DDEBUG some gain members, as in a debug build; with
// -DCHAINED the frames are those of a later version.
using u8 = unsigned char;
using u32 = unsigned;

#ifdef DEBUG
#define DEBUG_ONLY(member) member
#else
#define DEBUG_ONLY(member)
#endif

struct Cell { void* header_; };

// The enums list only what the tests need.
enum class JSOp : u8 {
  GetProp = 72, GetElem, SetProp, StrictSetProp, Call = 111, CallIter, CallIgnoresRv, New = 123, SuperCall,
  SetName = 186, StrictSetName, SetGName, StrictSetGName,
};

struct JSString : Cell {
  static constexpr u32 LINEAR_BIT = 1 << 4, INLINE_CHARS_BIT = 1 << 6, LATIN1_CHARS_BIT = 1 << 9;
  void* d;
};

namespace js {
struct NativeObject : Cell { void *slots_, *elements_; };
struct ScriptSourceObject : NativeObject { enum { SOURCE_SLOT }; };

struct BaseScript : Cell {
  void *warmUpData_, *function_, *sourceObject_;
  struct { u32 other[4], lineno, column; } extent_;
  void *other[2], *sharedData_;
};
struct SharedImmutableStringsCache { struct StringBox { void *chars_, *length_; }; };
struct SharedImmutableString { void* box_; };
struct ScriptSource {
  u8 other[112];
  DEBUG_ONLY(void* check;)
  SharedImmutableString filename_, introducerFilename_;
  struct { SharedImmutableString string_; } displayURL_;
};
struct SharedImmutableScriptData { void *count, *isd_; };
struct ImmutableScriptData { u32 optArrayOffset_, codeLength_, other[6]; };
enum class SrcNoteType : u8 { Null, AssignOp, ColSpan, NewLine, SetLine, Breakpoint, StepSep, Unused7, XDelta };

struct Activation {
  void *cx_, *compartment_, *prev_;
  u8 other[84];
  u32 kind_;
};
struct InterpreterActivation : Activation {
  struct { void *sp, *pc, *fp_; } regs_;
  void* entryFrame_;
};
struct InterpreterFrame {
  enum Flags { RESUMED_GENERATOR = 2, HAS_ARGS_OBJ = 8, RUNNING_IN_JIT = 0x100 };
  u32 flags_, nactual_;
  void *script_, *envChain_, *rval_, *argsObj_, *prev_, *prevpc_, *other[2], *argv_;
};

namespace jit {
enum class FrameType { IonJS, BaselineJS, BaselineStub, CppToJSJit, Rectifier, IonICCall, Exit, Bailout, WasmToJSJit };
enum class ResumeMode : u8 { InlinedFunCall = 3 };
struct CommonFrameLayout {
#ifdef CHAINED
  void* callerFramePtr_;
#endif
  void *returnAddress_, *descriptor_;
};
#ifdef CHAINED
struct FrameDescriptor { static const u32 NumActualArgsShift = 7; };
#endif

struct JitCodeHeader { void* jitCode_; };
struct JitCode : Cell {
  u32 before[3], insnSize_, after[3];
  u8 headerSize_ : 5, kind_ : 3;
  bool invalidated_ : 1;
};
struct JitScript {
  u8 other[112];
  DEBUG_ONLY(void* check;)
  void *baselineScript_, *ionScript_;
};
struct BaselineFrame { void *interpreterScript_, *interpreterPC_, *other[7]; };
struct BaselineScript {
  void *method_, *other[3];
  u32 retAddrEntriesOffset_;
};
struct IonScript {
  u32 constantTableOffset_, a[2], osiIndexOffset_, safepointIndexOffset_, b[2];
  u32 safepointsOffset_, snapshotsOffset_, rvaTableOffset_, recoversOffset_;
  void* method_;
  u32 c[9], frameSize_;
};
struct SnapshotReader { DEBUG_ONLY(u32 pcOpcode_;) };
struct RInstruction { enum Opcode { Recover_ResumePoint, Recover_Novel, Recover_BitNot }; };
}  // namespace jit
}  // namespace js

struct JSFunction : js::NativeObject {
  enum { FlagsAndArgCountSlot, EnvSlot, NativeJitInfoOrInterpretedScriptSlot, AtomSlot };
};
