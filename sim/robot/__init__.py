"""Robot hands: their models, and how they follow a person's hand."""
