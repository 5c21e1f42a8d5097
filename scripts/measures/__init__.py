"""The experiments behind `scripts/measure`. A table is a function from a `Bench` to Markdown."""
