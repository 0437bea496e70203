// Package api holds the description of the REST API. Like the Go code below it, that is
// generated from the proto files.
package api

import _ "embed"

// OpenAPI describes the REST API, as JSON.
//
//go:embed openapi.json
var OpenAPI string
