package budget

// A cost is the memory that the worst document of its size takes, since nothing else is known of
// a document before it is read.
const (
	// copies counts a document as sent, as read and as encoded, each with room to grow.
	copies = 6
	// Three bytes can make an element of the structure, which takes some hundreds as it is parsed,
	// read and encoded. The limit on a document's elements caps that.
	structurePerByte = 100
	maxStructure     = 320 << 20
	// workspace is a recipe's working memory with the candidates and spans. It does not grow with
	// the document, since a long one is scored a section at a time.
	workspace = 96 << 20
)

// usualSlots is the most slots that the costs allow for.
const usualSlots = 16

// Size returns the bytes to admit a document by. Each slot has candidates of its own, so a model
// with very many makes a document count as a larger one.
func Size(bytes, slots int) int { return max(bytes, bytes/usualSlots*slots) }

// ReadingCost is the memory for reading and storing a batch of documents, given the bytes of all
// of them and of the largest.
func ReadingCost(total, largest int) int64 {
	atOnce := min(total, readers(total)*largest)
	return copies*int64(total) + min(structurePerByte*int64(atOnce), maxStructure)
}

func extractionCost(bytes int) int64 { return ReadingCost(bytes, bytes) + workspace }
