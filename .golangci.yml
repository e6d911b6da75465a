version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - godox
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    misspell:
      mode: restricted # comments only: the messages are in German too
    # Imports point downward. Each list is all of this module that those files may import.
    depguard:
      rules:
        helpers:
          list-mode: lax
          files: ["**/internal/httpx/*.go", "**/internal/jsonx/*.go", "**/internal/idset/*.go", "**/internal/spool/*.go", "**/internal/suggest/*.go", "**/internal/child/*.go", "**/internal/pause/*.go", "**/internal/filecache/*.go", "**/fixtures/*.go", "!$test"]
          allow: [github.com/flyo-import/flyo-import/internal/pause]
          deny: &module
            - pkg: github.com/flyo-import/flyo-import/
              desc: imports point downward; see docs/architecture.md
        validate:
          list-mode: lax
          files: ["**/validate/*.go", "!$test"]
          deny: *module
          allow: [&suggest github.com/flyo-import/flyo-import/internal/suggest]
        envelope:
          list-mode: lax
          files: ["**/internal/envelope/*.go", "!$test"]
          deny: *module
          allow: [*suggest, &jsonx github.com/flyo-import/flyo-import/internal/jsonx]
        check:
          list-mode: lax
          files: ["**/internal/check/*.go", "!$test"]
          deny: *module
          allow:
            - &httpx github.com/flyo-import/flyo-import/internal/httpx
            - *jsonx
            - &envelope github.com/flyo-import/flyo-import/internal/envelope
            - &idset github.com/flyo-import/flyo-import/internal/idset
            - &validate github.com/flyo-import/flyo-import/validate
        normalize:
          list-mode: lax
          files: ["**/normalize/*.go", "!$test"]
          deny: *module
          allow: [*httpx, *jsonx, *suggest, *validate, &check github.com/flyo-import/flyo-import/internal/check]
        mapping:
          list-mode: lax
          files: ["**/mapping/*.go", "!$test"]
          deny: *module
          allow: [*httpx, *jsonx, *suggest, *validate, *check, &normalize github.com/flyo-import/flyo-import/normalize]
        paging:
          list-mode: lax
          files: ["**/internal/paging/*.go", "!$test"]
          deny: *module
          allow: [*httpx, *jsonx, *envelope, *validate, *check, &mapping github.com/flyo-import/flyo-import/mapping]
        importer:
          list-mode: lax
          files: ["**/importer/*.go", "!$test"]
          deny: *module
          allow: [*httpx, *jsonx, *idset, *envelope, *validate, *check, *normalize, *mapping, &spool github.com/flyo-import/flyo-import/internal/spool, &paging github.com/flyo-import/flyo-import/internal/paging]
        formats-report-store:
          list-mode: lax
          files: ["**/internal/formats/*.go", "**/internal/report/*.go", "**/internal/store/*.go", "!$test"]
          deny: *module
          allow: [*httpx, *jsonx, *spool, *suggest, *envelope, *validate, *check, *normalize, *mapping, &importer github.com/flyo-import/flyo-import/importer]
        jq:
          list-mode: lax
          files: ["**/internal/jq/*.go", "!$test"]
          deny: *module
          allow: [*jsonx, *validate, *importer, github.com/flyo-import/flyo-import/internal/child]
        script:
          list-mode: lax
          files: ["**/internal/script/*.go", "!$test"]
          deny: *module
          allow: [*suggest, *jsonx, github.com/flyo-import/flyo-import/internal/child]
        config:
          list-mode: lax
          files: ["**/internal/config/*.go", "!$test"]
          deny: *module
          allow: [*httpx, *jsonx, *suggest, *validate, *normalize, *mapping, *paging, *importer, github.com/flyo-import/flyo-import/internal/jq, &formats github.com/flyo-import/flyo-import/internal/formats]
        discover:
          list-mode: lax
          files: ["**/internal/discover/*.go", "!$test"]
          deny: *module
          allow: [*httpx, *jsonx, *envelope, *check, *paging, *importer, *formats, github.com/flyo-import/flyo-import/internal/config]
        below-feed:
          list-mode: lax
          files: ["**/internal/connect/**", "**/internal/jobs/**", "**/internal/health/*.go", "**/internal/server/*.go", "!$test"]
          deny:
            - {pkg: github.com/flyo-import/flyo-import/internal/feed, desc: a feed is built from these}
            - {pkg: github.com/flyo-import/flyo-import/internal/host, desc: the host wires these up}
        jobs-and-server:
          list-mode: lax
          files: ["**/internal/jobs/**", "**/internal/health/*.go", "**/internal/server/*.go"]
          deny:
            - {pkg: github.com/flyo-import/flyo-import/internal/connect, desc: nothing below the connectors knows of them}
        tests-only:
          list-mode: lax
          files: ["!$test", "!**/internal/testenv/*.go"]
          deny:
            - {pkg: github.com/flyo-import/flyo-import/internal/testenv, desc: it is for tests}
            - {pkg: github.com/stretchr/testify, desc: it is for tests}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: _test\.go, text: "dot.imports"} # of internal/testenv, which is the tests' vocabulary
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/flyo-import/flyo-import]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
