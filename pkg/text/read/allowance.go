package read

import (
	"time"

	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/text/document"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/mail"
	"github.com/thresh-ie/thresh/pkg/text/read/internal/pdf"
)

// Allowance bounds the reading of PDF, Word and Excel files, whose size says nothing of their cost. A server
// reads with a small one first, and reads again with a larger one once it has the memory for that. It never changes
// a document: a source is either read whole or refused. Several calls of Read may share one, but not at the same time.
type Allowance struct {
	Bytes int           // of text that is left, with its markup
	Time  time.Duration // for the PDFs of each source; zero leaves only the usual limits

	exceeded bool
}

// Exceeded says whether a source was refused because it needs more than the allowance.
func (a *Allowance) Exceeded() bool { return a.exceeded }

// errExceeded has a reason that makes a mail fail, and not just leave out its attachment.
var errExceeded = fault.New(fault.Overloaded, "the document needs more than its allowance")

// spend does nothing without an allowance.
func (a *Allowance) spend(bytes int) error {
	if a == nil {
		return nil
	}
	a.Bytes -= bytes
	if a.Bytes < 0 {
		a.exceeded = true
		return errExceeded
	}
	return nil
}

// Limits on the time that PDFs take together. The tests shorten them.
var (
	maxPDFTimeOfMail = time.Minute // also of a PDF by itself
	maxPDFTimeOfMbox = 5 * time.Minute
)

// meter counts what one source has cost, with all of its entries and attachments.
type meter struct {
	allowance *Allowance // may be nil
	pdfTime   time.Duration
}

// readPDF reads within the least of the usual limits and the allowance.
func (m *meter) readPDF(content []byte, scope mail.Scope) (*document.Document, error) {
	usual := pdf.Limits{Pages: pdf.MaxPages, Characters: pdf.MaxCharacters, Time: maxPDFTimeOfMail - scope.PDFTime()}
	if usual.Time <= 0 {
		return nil, fault.New(fault.TooLarge,
			"the mail's PDFs take longer to read than the limit of %v", maxPDFTimeOfMail)
	}
	limits := usual
	if a := m.allowance; a != nil {
		limits.Characters = min(limits.Characters, a.Bytes)
		if a.Time > 0 {
			limits.Time = min(limits.Time, a.Time-m.pdfTime)
		}
	}
	doc, used, err := pdf.Read(content, limits)
	m.pdfTime += used.Time
	scope.AddPDFTime(used.Time)
	if limits.Time < usual.Time && used.Time >= limits.Time {
		m.allowance.exceeded = true
		return nil, errExceeded
	}
	if err := m.allowance.spend(min(used.Characters, usual.Characters)); err != nil {
		return nil, err
	}
	return doc, err
}

// officeMeter counts a Word or Excel file against both the allowance and the limit of its mail.
type officeMeter struct {
	allowance *Allowance
	scope     mail.Scope
}

func (m officeMeter) Unpack(bytes int) error {
	const xmlPerByte = 8 // XML is streamed, and little of it is kept
	if err := m.scope.Unpack(bytes); err != nil {
		return err
	}
	return m.allowance.spend(bytes / xmlPerByte)
}

func (m officeMeter) Write(bytes int) error { return m.allowance.spend(bytes) }
