"""What a person waits for: each command, page route and turn of talk, in two sizes of home."""
