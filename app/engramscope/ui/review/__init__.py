"""Lists what needs the analyst's attention, and leads through it item by item."""
