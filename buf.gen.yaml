version: v2
plugins:
  - local: [go, tool, protoc-gen-go]
    out: api
    opt: paths=source_relative
  # The replies that carry results are encoded without reflection: see internal/codec.
  - local: [go, tool, protoc-gen-go-vtproto]
    out: api
    opt: [paths=source_relative, features=size+marshal+unmarshal]
    types: [thresh.v1.ExtractResponse, thresh.v1.ExtractStreamResponse, thresh.v1.WatchResultsResponse]
  - local: [go, tool, protoc-gen-go-grpc]
    out: api
    opt: paths=source_relative
  - local: [go, tool, protoc-gen-grpc-gateway]
    out: api
    opt: [paths=source_relative, grpc_api_configuration=proto/http.yaml]
  - local: [go, run, ./api/protoc-gen-openapi]
    out: api
    strategy: all
