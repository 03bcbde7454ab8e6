/* The native half of the scenes. Built with optimisation, so that values which
   outlive a call are in callee-saved registers. */
#include <jni.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))

static volatile int sink;
static int *volatile nowhere;

FRAME static void call_back(JNIEnv *env, jobject body, int mark) {
  jmethodID run = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, body), "run", "()V");
  (*env)->CallVoidMethod(env, body, run);
  sink = mark;
}

FRAME JNIEXPORT void Java_Jni_cold(JNIEnv *env, jclass class, jobject body, jint mark) {
  call_back(env, body, mark);
  sink = mark;
}

FRAME JNIEXPORT void Java_Jni_hot(JNIEnv *env, jclass class, jobject body, jint mark) {
  call_back(env, body, mark);
  sink = mark;
}

FRAME static void store(int *place) { *place = 1; }

JNIEXPORT void Java_Crash_fault(JNIEnv *env, jclass class) {
  store(nowhere);
  sink = 0;
}

JNIEXPORT void call_pointer(void (*function)(void), int mark) {
  function();
  sink = mark;
}

JNIEXPORT jint JNICALL Java_Blocked_bareWrite(JNIEnv *env, jclass class, jint size) {
  static char zeros[4000000];
  volatile jint written = write(1, zeros, size);
  return written;
}
