package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"go.uber.org/zap"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/fault"
	"github.com/thresh-ie/thresh/pkg/text/read"
)

// maxFetches is how many connections may fail at the same mail before it is given up.
const maxFetches = 5

// ReadMailbox takes the mail of an IMAP folder in the order of its arrival. It opens the folder
// read-only and fetches with PEEK, so not even a flag changes.
//
// A refusal before the folder has ever been opened ends it, since that is a mistake in m.
func ReadMailbox(ctx context.Context, m Mailbox, sink Sink) error {
	a, err := m.account()
	if err != nil {
		return err
	}
	if _, err := m.Secret(); err != nil {
		return err
	}
	sink.Logger = sink.Logger.With(zap.Stringer("mailbox", a))
	r := &mailboxReader{Mailbox: m, account: a, sink: sink}
	for {
		err := r.readSession(ctx)
		_, atMail := errors.AsType[fetchError](err)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil || isFatal(err) || sink.Once && !atMail || !r.opened && !isOutage(err):
			return err
		}
		if err := sink.backOff(ctx, "the mailbox could not be read", r.failures, err); err != nil {
			return err
		}
		r.failures++
	}
}

type mailboxReader struct {
	Mailbox
	account  account
	sink     Sink
	place    *bookmark
	opened   bool
	failures int // of sessions, since the last progress

	// After a fetch has failed, its mails are fetched one by one to find the one at fault.
	singlyUntil, suspect imap.UID
	suspectFailures      int
	validity             uint32 // of those UIDs
}

// fetchError is a failure that one mail may have caused.
type fetchError struct{ error }

func (r *mailboxReader) readSession(ctx context.Context) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if r.place, err = r.sink.bookmark(ctx, r.account.String()); err != nil {
		return err
	}
	s, err := r.connect(ctx, r.account)
	for err == nil {
		if err = r.catchUp(ctx, s); err == nil && r.sink.Once {
			_ = s.within(commandTime, func() error { return s.Logout().Wait() }) // a courtesy
			return nil
		}
		if err == nil {
			err = r.awaitMail(s)
		}
		if err == nil {
			r.failures = 0
		}
	}
	return err
}

// awaitMail returns when the server announces mail, or else after the interval, which also shows
// a connection that has died in silence.
func (r *mailboxReader) awaitMail(s *session) error {
	interval := cmp.Or(r.Interval, DefaultMailboxInterval)
	return s.within(interval+commandTime, func() (err error) {
		var idle *imapclient.IdleCommand
		if s.Caps().Has(imap.CapIdle) {
			if idle, err = s.Idle(); err != nil {
				return err
			}
		}
		select {
		case <-s.newMail:
		case <-time.After(interval):
		case <-s.Closed():
			return errors.New("the mail server closed the connection")
		}
		if idle == nil {
			return nil
		}
		return cmp.Or(idle.Close(), idle.Wait())
	})
}

func (r *mailboxReader) catchUp(ctx context.Context, s *session) error {
	var uids []imap.UID
	if err := s.within(commandTime, func() (err error) {
		uids, err = r.newUIDs(s)
		return err
	}); err != nil {
		return err
	}
	for chunk := range slices.Chunk(uids, batchDocuments) {
		mails, err := s.fetch(chunk, nil)
		if err != nil {
			return err
		}
		for len(mails) > 0 {
			count, bytes := 1, mails[0].RFC822Size
			for ; mails[0].UID > r.singlyUntil && count < len(mails) && bytes+mails[count].RFC822Size <= batchBytes; count++ {
				bytes += mails[count].RFC822Size
			}
			if err := r.take(ctx, s, mails[:count]); err != nil {
				return err
			}
			mails = mails[count:]
		}
	}
	return nil
}

// newUIDs opens the folder each time, which is the one way to see that it was replaced.
func (r *mailboxReader) newUIDs(s *session) ([]imap.UID, error) {
	folder, err := s.Select(r.account.folder, &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", r.account.folder, err)
	}
	if !r.opened {
		r.opened = true
		r.sink.Logger.Info("reading the mailbox", zap.Uint32("mails", folder.NumMessages), zap.Uint32("after_uid", r.place.GetLastUid()))
	}
	if folder.UIDValidity != r.place.GetUidValidity() {
		if r.place.GetLastUid() != 0 {
			r.sink.Logger.Info("the server renumbered the mailbox, so it is read again; known mail keeps its id")
		}
		r.place.UidValidity, r.place.LastUid = folder.UIDValidity, 0
	}
	if folder.UIDValidity != r.validity {
		r.validity, r.singlyUntil, r.suspect = folder.UIDValidity, 0, 0
	}
	last := imap.UID(r.place.GetLastUid())
	if folder.NumMessages == 0 || folder.UIDNext == last+1 {
		return nil, nil
	}
	found, err := s.UIDSearch(&imap.SearchCriteria{UID: []imap.UIDSet{{{Start: last + 1}}}, Since: r.Since}, nil).Wait()
	if err != nil {
		return nil, err
	}
	// The range n:* holds the newest mail even if its UID is below n.
	uids := slices.DeleteFunc(found.AllUIDs(), func(uid imap.UID) bool { return uid <= last })
	slices.Sort(uids)
	return uids, nil
}

// fetch returns the sizes or a section of mails, by UID. Mail that was expunged meanwhile is absent.
func (s *session) fetch(uids []imap.UID, section *imap.FetchItemBodySection) (mails []*imapclient.FetchMessageBuffer, err error) {
	options := &imap.FetchOptions{UID: true, RFC822Size: section == nil}
	if section != nil {
		options.BodySection = []*imap.FetchItemBodySection{section}
	}
	err = s.within(fetchTime, func() (err error) {
		mails, err = s.Fetch(imap.UIDSetNum(uids...), options).Collect()
		return err
	})
	slices.SortFunc(mails, func(a, b *imapclient.FetchMessageBuffer) int { return cmp.Compare(a.UID, b.UID) })
	return mails, err
}

// take stores some mails, of which it is given the sizes, and moves the place past them.
func (r *mailboxReader) take(ctx context.Context, s *session, mails []*imapclient.FetchMessageBuffer) error {
	first, last := mails[0].UID, mails[len(mails)-1].UID
	var b batch
	if err := read.CheckSize(int(mails[0].RFC822Size)); err != nil { // such a mail comes alone
		b.add(arrival{origin: r.origin(first), err: err})
	} else if first == r.suspect && r.suspectFailures >= maxFetches {
		b.add(arrival{origin: r.origin(first), err: fault.New(fault.Unavailable, "the mail server failed %d times to send this mail", maxFetches)})
	} else if err := r.fetchInto(&b, s, mails); err != nil {
		if refusal, ok := errors.AsType[*imap.Error](err); ok && isBusy(refusal) {
			return err
		}
		if r.singlyUntil = max(r.singlyUntil, last); first != r.suspect {
			r.suspect, r.suspectFailures = first, 0
		}
		r.suspectFailures++
		return fetchError{fmt.Errorf("fetching from UID %d: %w", first, err)}
	}
	if err := r.sink.store(ctx, &b); err != nil {
		return err
	}
	r.place.LastUid, r.failures = uint32(last), 0
	return r.place.save(ctx)
}

func (r *mailboxReader) fetchInto(b *batch, s *session, sized []*imapclient.FetchMessageBuffer) error {
	uids := make([]imap.UID, len(sized))
	for i, mail := range sized {
		uids[i] = mail.UID
	}
	whole := &imap.FetchItemBodySection{Peek: true}
	mails, err := s.fetch(uids, whole)
	if err != nil {
		return err
	}
	for _, mail := range mails {
		content := mail.FindBodySection(whole)
		if len(content) == 0 {
			return fmt.Errorf("UID %d came without its content", mail.UID)
		}
		// The UID is no metadata, or a renumbered mail would count as changed.
		b.add(arrival{origin: r.origin(mail.UID), input: &threshv1.Input{
			Content: content, ContentType: "message/rfc822", Metadata: map[string]string{"mailbox": r.account.String()},
		}})
	}
	return nil
}

// origin names a mail in the manner of an IMAP URL.
func (r *mailboxReader) origin(uid imap.UID) string {
	return fmt.Sprintf("%v;UIDVALIDITY=%d/;UID=%d", r.account, r.place.GetUidValidity(), uid)
}
