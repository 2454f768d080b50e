version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nilerr, unconvert, unparam, usestdlibvars]
  settings:
    misspell:
      ignore-rules: [adress] # Swedish, in the registries' replies
  exclusions:
    generated: strict
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
