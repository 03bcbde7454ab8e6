/* The native methods of Variables and Debugged. It can also be loaded as an agent. */
#include <jvmti.h>
#include <stdlib.h>

static jvmtiEnv *tool;

static void check(jvmtiError error) {
  if (error != JVMTI_ERROR_NONE) exit(error);
}

/* As an agent, it first sets a breakpoint, which replaces an opcode in a caller. */
JNIEXPORT void Java_Variables_callBack(JNIEnv *env, jclass class) {
  if (tool) check((*tool)->SetBreakpoint(tool, (*env)->GetStaticMethodID(env, class, "pathsFrame", "(LVariables;I)V"), 0));
  (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, "calledBack", "()V"));
}

JNIEXPORT jint Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
  jvmtiCapabilities wanted = {.can_access_local_variables = 1, .can_suspend = 1, .can_generate_breakpoint_events = 1};
  (*vm)->GetEnv(vm, (void **)&tool, JVMTI_VERSION_1_2);
  return (*tool)->AddCapabilities(tool, &wanted);
}

static void describe_variable(JNIEnv *env, jclass class, jthread thread, int depth, jvmtiLocalVariableEntry *entry) {
  union { jint i; jlong j; jfloat f; jdouble d; } bits = {.j = 0};
  jobject object = NULL;
  switch (entry->signature[0]) {
  case 'L':
  case '[': check((*tool)->GetLocalObject(tool, thread, depth, entry->slot, &object)); break;
  case 'J': check((*tool)->GetLocalLong(tool, thread, depth, entry->slot, &bits.j)); break;
  case 'F': check((*tool)->GetLocalFloat(tool, thread, depth, entry->slot, &bits.f)); break;
  case 'D': check((*tool)->GetLocalDouble(tool, thread, depth, entry->slot, &bits.d)); break;
  default: check((*tool)->GetLocalInt(tool, thread, depth, entry->slot, &bits.i)); bits.j = bits.i;
  }
  jmethodID variable = (*env)->GetStaticMethodID(env, class, "variable", "(Ljava/lang/String;CJLjava/lang/Object;)V");
  (*env)->CallStaticVoidMethod(env, class, variable, (*env)->NewStringUTF(env, entry->name), entry->signature[0], bits.j, object);
}

JNIEXPORT void Java_Debugged_describe(JNIEnv *env, jclass class, jthread thread) {
  jvmtiFrameInfo frames[200];
  jint depth;
  check((*tool)->SuspendThread(tool, thread));
  check((*tool)->GetStackTrace(tool, thread, 0, 200, frames, &depth));
  for (int i = 0; i < depth; i++) {
    jvmtiLocalVariableEntry *table;
    jint count;
    jclass holder;
    char *name;
    if ((*tool)->GetLocalVariableTable(tool, frames[i].method, &count, &table) != JVMTI_ERROR_NONE) continue;
    check((*tool)->GetMethodDeclaringClass(tool, frames[i].method, &holder));
    check((*tool)->GetMethodName(tool, frames[i].method, &name, NULL, NULL));
    jmethodID frame = (*env)->GetStaticMethodID(env, class, "frame", "(Ljava/lang/Class;Ljava/lang/String;)V");
    (*env)->CallStaticVoidMethod(env, class, frame, holder, (*env)->NewStringUTF(env, name));
    for (jvmtiLocalVariableEntry *entry = table; entry < table + count; entry++) {
      jlocation offset = frames[i].location - entry->start_location;
      if (offset >= 0 && offset < entry->length) describe_variable(env, class, thread, i, entry);
    }
  }
}
