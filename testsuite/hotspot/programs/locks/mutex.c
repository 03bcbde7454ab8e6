#include <jni.h>
#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

JNIEXPORT void JNICALL Java_Stuck_lockMutex(JNIEnv *env, jclass class) { pthread_mutex_lock(&mutex); }
