version: v2
plugins:
  - local: [go, tool, protoc-gen-go]
    out: api
    opt: paths=source_relative
  - local: [go, tool, protoc-gen-go-grpc]
    out: api
    opt: paths=source_relative
  - local: [go, tool, protoc-gen-grpc-gateway]
    out: api
    opt: [paths=source_relative, grpc_api_configuration=proto/http.yaml]
  - local: [go, run, ./api/protoc-gen-openapi]
    out: api
    strategy: all
