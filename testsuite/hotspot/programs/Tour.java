/**
 * Usage: java Tour ACT...
 *
 * <p>An act is a list of scenes, such as Report,Tiers,Jni, that make one stack, the innermost first.
 */
public class Tour {
  public static void main(String[] acts) throws Exception {
    System.loadLibrary("tour");
    for (String act : acts) {
      Scene outermost = null;
      for (String name : act.split(",")) {
        Scene scene = (Scene) Class.forName(name).getDeclaredConstructor().newInstance();
        scene.next = outermost;
        outermost = scene;
      }
      outermost.run();
    }
  }
}
