/** Names that modified UTF-8 spells in its own way, and lines that are not in order. */
class Names extends Scene {
  class Größe {
    Größe() {
      𝒳(3);
    }
  }

  void 𝒳(int depth) {
    for (int i = 0;
        i < 1;
        descend(depth, i++)) {
      // The step comes after the body in the bytecode, and before it in the source.
      depth--;
    }
  }

  void descend(int depth, int unused) {
    if (depth > 0) 𝒳(depth);
    else next.run();
  }

  void play() {
    new Größe();
  }
}
