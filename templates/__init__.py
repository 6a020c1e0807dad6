"""Page templates, the stylesheet, wording and the JSON Schema."""
