; LLVM's shadow-stack collector: a function with roots links a record into llvm_gc_root_chain.
; The record points to the next one and to a map, whose first metadata here is a name.
; Functions that are nounwind get no call frame information.
declare void @stop()
declare void @llvm.gcroot(i8**, i8*)
@inner_name = constant [6 x i8] c"inner\00"
@outer_name = constant [6 x i8] c"outer\00"

define void @sh_inner() nounwind noinline gc "shadow-stack" {
  %a = alloca i8*
  %b = alloca i8*
  call void @llvm.gcroot(i8** %a, i8* getelementptr ([6 x i8], [6 x i8]* @inner_name, i64 0, i64 0))
  call void @llvm.gcroot(i8** %b, i8* null)
  call void @stop()
  ret void
}

define void @sh_rootless() nounwind noinline gc "shadow-stack" {
  call void @sh_inner()
  ret void
}

define void @start() nounwind noinline gc "shadow-stack" {
  %a = alloca i8*
  call void @llvm.gcroot(i8** %a, i8* getelementptr ([6 x i8], [6 x i8]* @outer_name, i64 0, i64 0))
  call void @sh_rootless()
  ret void
}
