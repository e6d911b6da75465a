package config

import (
	"encoding/base64"
	"time"

	"github.com/flyo-import/flyo-import/internal/httpx"
)

// An Archive is a folder, or else one in Alfresco.
type Archive struct {
	Dir        string
	Alfresco   httpx.Credential
	Folder     string
	Attempts   int
	RetryDelay time.Duration
}

func (r *reader) archive(root *node, beside func(string) string) *Archive {
	n := root.get("archive")
	if n.empty() {
		return nil
	}
	r.keys(n, "dir", "alfresco", "attempts", "retry_delay")
	archive, alfresco := &Archive{Dir: beside(r.text(n.get("dir")))}, n.get("alfresco")
	archive.Attempts, archive.RetryDelay = r.number(n.get("attempts"), 5, 1, 20), r.duration(n.get("retry_delay"), 5*time.Second)
	hasOnePlace := alfresco.empty() != (archive.Dir == "")
	if !hasOnePlace && n.knows("dir", "alfresco") {
		r.add(n, "it has either a dir or an alfresco")
		return archive
	}
	if !alfresco.empty() {
		r.keys(alfresco, "url", "folder", "user", "password", "headers")
		archive.Alfresco, archive.Folder = r.remote(alfresco), r.need(alfresco, "folder", r.text)
		if user := r.text(alfresco.get("user")); user != "" {
			password := r.need(alfresco, "password", r.password)
			basic := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
			archive.Alfresco.Header.Set("Authorization", "Basic "+basic)
			r.secrets = append(r.secrets, basic)
		}
	}
	return archive
}

// fileCredentials returns the URL and the headers of each field that builds its URL.
func (r *reader) fileCredentials(root *node) (credentials []httpx.Credential) {
	for _, field := range r.members(root.get("mapping")) {
		if !field.get("url").empty() {
			credential := r.remote(field)
			credential.Field = field.key
			credentials = append(credentials, credential)
		} else if !field.get("headers").empty() {
			if field.knows("url") {
				r.refuse(field.get("headers"), "they need a url beside them, which says where they may be sent")
			}
		} else if base := r.url(field.get("base")); base.Raw != "" {
			credentials = append(credentials, httpx.Credential{URL: base.Raw, Masked: base.Masked, Field: field.key})
		}
	}
	return credentials
}
