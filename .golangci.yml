version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, intrange, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    depguard: # imports run one way: cmd, service, learn, text
      rules:
        text:
          files: ["**/pkg/text/**", "!$test"]
          deny:
            - {pkg: github.com/thresh-ie/thresh/pkg/learn, desc: text lies below learn}
            - {pkg: github.com/thresh-ie/thresh/api, desc: text knows no wire format}
        core:
          files: ["**/pkg/text/**", "**/pkg/learn/**", "!$test"]
          deny:
            - {pkg: github.com/thresh-ie/thresh/pkg/service, desc: the core lies below the service}
            - {pkg: github.com/thresh-ie/thresh/pkg/client, desc: the core knows no network}
            - {pkg: github.com/nats-io, desc: the core knows no network}
            - {pkg: google.golang.org/grpc, desc: the core knows no network}
            - {pkg: go.uber.org/zap, desc: the core knows no logger}
            - {pkg: github.com/prometheus, desc: the core knows no metrics}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
run:
  allow-parallel-runners: true
