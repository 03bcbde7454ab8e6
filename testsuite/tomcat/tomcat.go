// Package tomcat runs Debian's Tomcat for a test, from a folder of its own and on a loopback port.
package tomcat

import (
	"bufio"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

const home = "/usr/share/tomcat10"

// The kernel picks the port, and there is none for shutting down.
const serverXML = `<Server port="-1"><Service name="Catalina">
<Connector address="127.0.0.1" port="0"/>
<Engine name="Catalina" defaultHost="localhost"><Host name="localhost" appBase="webapps"/></Engine>
</Service></Server>`

const webXML = `<web-app xmlns="https://jakarta.ee/xml/ns/jakartaee" version="6.0">
<servlet><servlet-name>jsp</servlet-name><servlet-class>org.apache.jasper.servlet.JspServlet</servlet-class></servlet>
<servlet-mapping><servlet-name>jsp</servlet-name><url-pattern>*.jsp</url-pattern></servlet-mapping>
</web-app>`

var listening = regexp.MustCompile(`Starting ProtocolHandler \["http-nio-127.0.0.1-auto-\d+-(\d+)"]`)

// A Server runs until the test ends. Its working folder is Dir.
type Server struct {
	*exec.Cmd
	// Address is a host and a port.
	Address string
}

// Start serves the JSP files at those paths, each under its base name.
func Start(t *testing.T, javaHome string, pages ...string) *Server {
	java, bootstrap, base := filepath.Join(javaHome, "bin/java"), filepath.Join(home, "bin/bootstrap.jar"), t.TempDir()
	skip.Without(t, java)
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	if _, err := os.Stat(bootstrap); err != nil {
		skip.Missing(t, bootstrap)
	}
	files := map[string]string{
		"conf/server.xml": serverXML, "conf/web.xml": webXML,
		"conf/catalina.properties": "common.loader=" + home + "/lib/*.jar\ntomcat.util.scan.StandardJarScanFilter.jarsToSkip=*.jar\n",
	}
	for _, page := range pages {
		text, err := os.ReadFile(page)
		check(err)
		files["webapps/ROOT/"+filepath.Base(page)] = string(text)
	}
	for name, text := range files {
		check(os.MkdirAll(filepath.Dir(filepath.Join(base, name)), 0o777))
		check(os.WriteFile(filepath.Join(base, name), []byte(text), 0o666))
	}

	// It starts quickly, and its core is small.
	s := &Server{Cmd: exec.Command(java, "-XX:TieredStopAtLevel=1", "-XX:-UseDynamicNumberOfCompilerThreads", "-XX:-UsePerfData",
		"-Xmx96m", "-XX:CompressedClassSpaceSize=32m", "-XX:ReservedCodeCacheSize=32m",
		"-Dcatalina.home="+home, "-Dcatalina.base="+base, "-Djava.io.tmpdir="+base,
		"-cp", bootstrap+":"+filepath.Join(home, "bin/tomcat-juli.jar"), "org.apache.catalina.startup.Bootstrap", "start")}
	s.Dir, s.Env = base, []string{"MALLOC_ARENA_MAX=1"}
	log, err := s.StderrPipe()
	check(err)
	check(s.Start())
	end := func() { _ = s.Process.Kill() }
	t.Cleanup(func() { end(); _ = s.Wait() })
	defer time.AfterFunc(harness.HangLimit, end).Stop()

	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(log, &said)); lines.Scan(); {
		if port := listening.FindStringSubmatch(lines.Text()); port != nil {
			s.Address = "127.0.0.1:" + port[1]
		} else if s.Address != "" && strings.Contains(lines.Text(), "Server startup in") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return s
		}
	}
	t.Fatalf("Tomcat has not started:\n%s", &said)
	return nil
}

// Request asks for a page, and does not wait for the answer.
func (s *Server) Request(t *testing.T, path string) {
	connection, err := net.Dial("tcp", s.Address)
	if err == nil {
		t.Cleanup(func() { connection.Close() })
		_, err = io.WriteString(connection, "GET "+path+" HTTP/1.0\r\n\r\n")
	}
	if err != nil {
		t.Fatal(err)
	}
}
