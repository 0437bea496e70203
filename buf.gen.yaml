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
  - local: [go, tool, protoc-gen-openapiv2]
    out: api
    strategy: all
    opt: [grpc_api_configuration=proto/http.yaml, allow_merge=true, merge_file_name=thresh, json_names_for_fields=false]
