// Runs the scenes of a c-shared library on the main thread.
void Play(void);

int main(void) {
    Play();
    return 0;
}
