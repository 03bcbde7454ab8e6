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
  GetProp = 72, GetElem, Call = 111, CallIter, CallIgnoresRv, New = 123, SuperCall,
};

enum JSWhyMagic { JS_IS_CONSTRUCTING = 5, JS_OPTIMIZED_OUT = 9, JS_UNINITIALIZED_LEXICAL };

struct JSString : Cell {
  static constexpr u32 LINEAR_BIT = 1 << 4, INLINE_CHARS_BIT = 1 << 6, LATIN1_CHARS_BIT = 1 << 9;
  void* d;
};

namespace js {
struct NativeObject : Cell { void *slots_, *elements_; };
struct BaseShape : Cell { void *realm_, *proto_; };
struct Shape : Cell {
  enum { FIXED_SLOTS_SHIFT = 5 };
  u32 immutableFlags;
  void* propMap_;
};
struct PropMap : Cell {
  enum Flags { IsCompactFlag = 1 << 3, HasPrevFlag = 1 << 4 };
  void* keys_[8];
};
struct CompactPropMap : PropMap { unsigned short propInfos_[8]; };
struct LinkedPropMap : PropMap { struct { void *previous, *table; u32 propInfos[8]; } data_; };
struct ScriptSourceObject : NativeObject { enum { SOURCE_SLOT }; };

struct BaseScript : Cell {
  void *warmUpData_, *function_, *sourceObject_;
  struct { u32 sourceStart, other[3], lineno, column; } extent_;
  u32 immutableFlags_;
  void *data_, *sharedData_;
};
enum class ImmutableScriptFlagsEnum { HasRest = 1 << 22, NeedsArgsObj = 1 << 26 };
struct PrivateScriptData { void* other; };
enum class ScopeKind : u8 {
  Function, FunctionBodyVar, Lexical, SimpleCatch, Catch, NamedLambda, StrictNamedLambda, FunctionLexical, ClassBody,
  With, Eval, StrictEval, Global, NonSyntactic, Module,
};
struct Scope : Cell { ScopeKind kind_; void *environmentShape_, *enclosingScope_; };
struct FunctionScope {
  struct RuntimeData {
    u32 length;
    struct { u32 nextFrameSlot, flags, nonPositionalFormalStart; } slotInfo;
    void* canonicalFunction;
  };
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
struct ImmutableScriptData { u32 optArrayOffset_, codeLength_, mainOffset, nfixed, a, bodyScopeIndex, b[2]; };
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
  enum Flags { HAS_ARGS_OBJ = 8, RUNNING_IN_JIT = 0x100 };
  u32 flags_, nactual_;
  void *script_, *envChain_, *rval_, *argsObj_, *prev_, *prevpc_, *a[2], *argv_, *b[4];
};

namespace jit {
enum class FrameType { IonJS, BaselineJS, BaselineStub, CppToJSJit, Rectifier, IonICCall, Exit, Bailout, WasmToJSJit };
enum class ResumeMode : u8 { InlinedFunCall = 3, InlinedAccessor };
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
struct BaselineFrame {
  enum Flags { HAS_ARGS_OBJ = 1 << 4 };
  void *interpreterScript_, *interpreterPC_, *a, *envChain_, *b, *argsObj_, *c, *flags_, *d;
};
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
struct SnapshotReader { void* reader_; DEBUG_ONLY(u32 pcOpcode_;) };
struct RInstruction { enum Opcode { Recover_ResumePoint, Recover_Novel, Recover_BitNot }; };
}  // namespace jit
}  // namespace js

struct JSFunction : js::NativeObject {
  enum { FlagsAndArgCountSlot, NativeFuncOrInterpretedEnvSlot, NativeJitInfoOrInterpretedScriptSlot, AtomSlot };
};
