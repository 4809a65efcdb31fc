"""The pure step: sensor state, appliances, activities and the life of a nudge."""
