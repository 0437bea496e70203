//go:build unix

// Package dovecottest runs a real Dovecot inside a test. It has one Maildir, which every user name opens, and it
// serves imap:// without TLS on loopback. Begin with [Start].
package dovecottest

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/thresh-ie/thresh/internal/porttest"
	"github.com/thresh-ie/thresh/internal/shared"
)

// Password is that of every user.
const Password = "sesame"

const patience = time.Minute

// Options change how the server is set up.
type Options struct {
	// UserInfoURL makes the server take OAuth tokens in place of the password. It sends each token to this
	// endpoint of OpenID Connect, whose reply must name the user as "email".
	UserInfoURL string
	// Mechanism is the one way in which the server then takes them: oauthbearer or xoauth2.
	Mechanism string
}

// Server is a running Dovecot. Any goroutine may add mail, but only the test's own may kill and restart it.
type Server struct {
	// URL names the account, as imap://ana@example.org@127.0.0.1:PORT.
	URL string

	t        testing.TB
	program  string
	folder   string
	address  string
	uid, gid int
	process  *exec.Cmd // nil while it is killed
	mails    atomic.Int64
}

// Start starts a server, which ends with the test. It skips the test if Dovecot is absent.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	program, err := exec.LookPath("dovecot")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/dovecot")
	}
	if err != nil {
		shared.Skip(t, "Dovecot is absent: install dovecot-imapd")
	}
	address := porttest.Reserve(t)
	s := &Server{URL: "imap://ana@example.org@" + address.String(), t: t, program: program, address: address.String()}
	// A test's own folder is closed to other users, and its path is too long for a socket.
	s.folder, err = os.MkdirTemp("", "dovecot")
	s.check(err)
	t.Cleanup(func() {
		s.Kill()
		if t.Failed() {
			log, _ := os.ReadFile(filepath.Join(s.folder, "log"))
			t.Logf("Dovecot's log:\n%s", log)
		}
		os.RemoveAll(s.folder)
	})
	owner, group := s.chooseOwner()
	s.check(os.Chown(s.folder, s.uid, s.gid))
	s.CreateFolder("INBOX")
	s.check(writeSettings(s.folder, options, owner, group, address.Port))
	s.Restart()
	return s
}

// chooseOwner chooses the user of every process. Dovecot refuses to serve mail as root, who could also read
// a mail that a test has made unreadable.
func (s *Server) chooseOwner() (userName, groupName string) {
	owner, err := user.Current()
	if os.Getuid() == 0 {
		owner, err = user.Lookup("nobody")
	}
	s.check(err)
	group, err := user.LookupGroupId(owner.Gid)
	s.check(err)
	s.uid, _ = strconv.Atoi(owner.Uid)
	s.gid, _ = strconv.Atoi(owner.Gid)
	return owner.Username, group.Name
}

// Restart kills the server if it runs, starts it on the same port and mail, and returns when it greets clients.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	process := exec.Command(s.program, "-F", "-c", filepath.Join(s.folder, settingsFile))
	process.Stderr = os.Stderr
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Getuid() == 0 {
		process.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(s.uid), Gid: uint32(s.gid)}
	}
	s.check(process.Start())
	s.process = process
	s.await("Dovecot to start", func() bool {
		greeting, _ := s.greeting()
		return strings.HasPrefix(greeting, "* OK")
	})
}

// Kill ends the server and all its processes with SIGKILL, and returns when its port is closed.
func (s *Server) Kill() {
	s.t.Helper()
	if s.process == nil {
		return
	}
	_ = syscall.Kill(-s.process.Process.Pid, syscall.SIGKILL) // the whole process group
	_ = s.process.Wait()
	s.process = nil
	s.await("Dovecot's port to close", func() bool {
		_, err := s.greeting()
		return errors.Is(err, syscall.ECONNREFUSED)
	})
	// Dovecot waits for minutes before it takes over a lock that a killed process has left.
	_ = filepath.WalkDir(s.folder, func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".lock") || filepath.Base(path) == "master.pid" {
			os.Remove(path)
		}
		return nil
	})
}

func (s *Server) greeting() (string, error) {
	conn, err := net.Dial("tcp", s.address)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	return bufio.NewReader(conn).ReadString('\n')
}

// CreateFolder makes an empty folder, whose name is ASCII.
func (s *Server) CreateFolder(name string) {
	s.t.Helper()
	for _, part := range []string{".", "cur", "new", "tmp"} {
		path := filepath.Join(s.maildir(name), part)
		s.check(os.MkdirAll(path, 0o700))
		s.check(os.Chown(path, s.uid, s.gid))
	}
}

func (s *Server) maildir(folder string) string {
	if folder == "INBOX" {
		return filepath.Join(s.folder, "mail")
	}
	return filepath.Join(s.folder, "mail", "."+folder)
}

// Append adds a mail to a folder, also while the server is killed. Dovecot sends its lines with CRLF.
func (s *Server) Append(folder, content string) {
	s.t.Helper()
	s.AppendFile(folder, content, File{Mode: 0o600})
}

// File says how a mail lies in the Maildir.
type File struct {
	Mode os.FileMode
	// SizeInName lets Dovecot leave the file unopened until its body is fetched. The mail's lines must end in CRLF.
	SizeInName bool
}

// AppendFile is Append with a choice of file, whose path it returns.
func (s *Server) AppendFile(folder, content string, file File) string {
	s.t.Helper()
	number := s.mails.Add(1)
	name := fmt.Sprintf("%d.test", 1_800_000_000+number) // Dovecot numbers mails in the order of their names.
	if file.SizeInName {
		name += fmt.Sprintf(",S=%d,W=%[1]d", len(content))
	}
	// Mail goes to "new", as in a real delivery. Dovecot can overlook a file that enters "cur" while it reads that folder.
	draft, final := filepath.Join(s.maildir(folder), "tmp", name), filepath.Join(s.maildir(folder), "new", name)
	err := errors.Join(os.WriteFile(draft, []byte(content), file.Mode), os.Chown(draft, s.uid, s.gid), os.Rename(draft, final))
	if err != nil {
		s.t.Error(err) // Fatal is only for the test's own goroutine.
	}
	return final
}

func (s *Server) await(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("waited in vain for %s", what)
		}
	}
}

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
