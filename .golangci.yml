version: "2"
linters:
  default: standard
  enable: [errorlint, gochecknoinits, misspell, nolintlint, revive, unconvert]
  settings:
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
  exclusions:
    presets: [std-error-handling]
    rules:
    - {path: _test\.go, linters: [revive], text: dot-imports}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
