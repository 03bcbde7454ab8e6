import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.StringReader;
import java.time.LocalDate;
import java.util.TreeMap;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathExpression;
import javax.xml.xpath.XPathFactory;
import org.xml.sax.InputSource;

/** XML, formatting and serialisation, which goes through reflection. */
public class Documents {
    static int count;

    static Object work(DocumentBuilder parser, XPathExpression query) throws Exception {
        LocalDate day = LocalDate.ofEpochDay(count++ % 9999);
        String xml = String.format("<orders><order day='%s' sum='%.2f'/><order sum='7'/></orders>", day, count / 3.0);
        TreeMap<LocalDate, String> totals = new TreeMap<>();
        totals.put(day, query.evaluate(parser.parse(new InputSource(new StringReader(xml)))));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(totals);
        }
        return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    public static void main(String[] args) throws Exception {
        DocumentBuilder parser = DocumentBuilderFactory.newInstance().newDocumentBuilder();
        XPathExpression query = XPathFactory.newInstance().newXPath().compile("sum(//order/@sum)");
        Laps.run(() -> work(parser, query));
    }
}
