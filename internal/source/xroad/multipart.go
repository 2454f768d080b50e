package xroad

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"strings"
)

// parts reads the body as multipart. It is nil if the content type is another.
func (r *reply) parts() *multipart.Reader {
	kind, params, _ := mime.ParseMediaType(r.contentType)
	if !strings.HasPrefix(kind, "multipart/") || params["boundary"] == "" || r.size == 0 {
		return nil
	}
	return multipart.NewReader(r.open(), params["boundary"])
}

// envelope finds the SOAP message in the body. X-Road may send any message as the first part of a multipart body.
func (r *reply) envelope() (io.Reader, error) {
	parts := r.parts()
	if parts == nil || r.first() == '<' {
		return r.open(), nil
	}
	part, err := parts.NextPart()
	if err != nil {
		return nil, &cutOffError{err}
	}
	return part, nil
}

// parseAttachment returns the WSDL in a getWsdl reply. That is the second part, since nothing in the envelope points at
// it.
func parseAttachment(r *reply, limit int64) ([]byte, error) {
	parts := r.parts()
	if parts == nil {
		return nil, r.unexpected()
	}
	part, err := parts.NextRawPart()
	if err != nil {
		return nil, &cutOffError{err}
	}
	envelope, err := io.ReadAll(io.LimitReader(part, maxWrapping))
	if err != nil {
		return nil, &cutOffError{err}
	}
	part, err = parts.NextRawPart()
	if err != nil {
		fault := walk(r.ctx, bytes.NewReader(envelope), r.maxDepth, (*walker).refused)
		if errors.As(fault, new(*refusal)) {
			return nil, fault
		}
		return nil, &cutOffError{err}
	}
	wsdl := bytes.NewBuffer(make([]byte, 0, r.size-int64(len(envelope))+bytes.MinRead))
	if _, err := wsdl.ReadFrom(part); err != nil {
		return nil, &cutOffError{err}
	}
	if int64(wsdl.Len()) > limit {
		return nil, errTooLarge
	}
	for err == nil {
		_, err = parts.NextRawPart()
	}
	if err != io.EOF { //nolint:errorlint // a wrapped EOF means that the closing boundary is missing
		return nil, &cutOffError{err}
	}
	return wsdl.Bytes(), nil
}
